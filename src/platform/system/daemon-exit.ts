/** How the daemon tells whoever started it why it ended. */
export const DAEMON_EXIT = { stopped: 0, cannotStart: 3, alreadyRunning: 4, crashed: 70 };

/** The daemon's argument when launchd runs it. */
export const UNDER_LAUNCHD = '--launchd';
