/** How the daemon tells whoever started it why it ended. */
export const DAEMON_EXIT = { stopped: 0, cannotStart: 3, alreadyRunning: 4, crashed: 70 };
