import { playDashboardDemo } from './dashboard-demo.ts';
import { SCENES } from './scenes.ts';
import { PROJECT, Stage } from './stage.ts';

/** Takes scripted agents through the real daemon, git and gate, in a scratch home that it removes. */
export async function demo(say: (text: string) => void, { ui, open }: { ui?: boolean; open: boolean }): Promise<void> {
  const stage = new Stage(say);
  const leave = (): void => void stage.cleanUp().finally(() => process.exit(130));
  for (const signal of ['SIGINT', 'SIGTERM', 'SIGHUP']) process.once(signal, leave);
  // The CLI normally exits at once on a closed pipe, which would leave the demo's daemon running.
  process.stdout.removeAllListeners('error').on('error', () => {});
  try {
    if (ui) return await playDashboardDemo(stage, open);
    await stage.build(PROJECT);
    for (const [index, { title, play }] of SCENES.entries()) {
      say(`${index > 0 ? '\n' : ''}== ${index + 1}. ${title}`);
      await play(stage);
    }
    say('\nThe demo is over, and its scratch files are removed. On your own repository: heeler run "what to do"');
  } finally {
    await stage.cleanUp();
  }
}
