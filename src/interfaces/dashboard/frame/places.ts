import { Activity, ChartColumn, ChartNoAxesGantt, Inbox, List } from 'lucide-react';

export const PLACES = [
  { path: '/', name: 'Needs you', icon: Inbox },
  { path: '/fleet', name: 'Fleet', icon: Activity },
  { path: '/timeline', name: 'Timeline', icon: ChartNoAxesGantt },
  { path: '/tasks', name: 'Tasks', icon: List },
  { path: '/trends', name: 'Trends', icon: ChartColumn },
];
