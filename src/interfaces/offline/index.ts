// The commands that need no daemon of the user's. The CLI loads this bundle only when one of them is run.
export { openInBrowser } from './browser.ts';
export { demo } from './demo/demo.ts';
export { doctor } from './doctor.ts';
export { init } from './init.ts';
export { installPlugin, uninstallPlugin } from './plugin.ts';
export { installService, uninstallService } from './service-manager.ts';
