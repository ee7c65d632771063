import { QueryClientProvider } from '@tanstack/react-query';
import { createRoot } from 'react-dom/client';
import { required } from '../../core/errors.ts';
import { goLive } from './data/live.ts';
import { queryClient } from './data/queries.ts';
import { takeToken } from './data/token.ts';
import { App } from './frame/app.tsx';
import './styles/index.css';

await takeToken();
goLive();
createRoot(required(document.getElementById('root'), '#root')).render(
  <QueryClientProvider client={queryClient}>
    <App />
  </QueryClientProvider>,
);
