import { messageOf } from '../../core/errors.ts';
import { noticeSeq } from '../../core/ids.ts';
import { findNotice } from '../../platform/store/notices.ts';
import { OPEN_STATES } from '../../platform/store/tables.ts';
import { internalCall } from './call.ts';
import { invoke } from './invoke.ts';
import type { Services } from './services.ts';

export interface Press {
  action: 'ack' | 'retry';
  notice: string;
}

/** A press counts only while its notice is open, so an old message, or a press that comes twice, does nothing. */
export async function pressButton(services: Services, { action, notice: id }: Press): Promise<string> {
  const notice = await findNotice(services.database, noticeSeq(id) ?? 0);
  if (!notice || !OPEN_STATES.includes(notice.state)) return `${id} has been dealt with already.`;
  try {
    if (action === 'ack' || notice.kind !== 'escalated' || notice.task_id === null) {
      await invoke(services, 'ack', { ids: [id] }, internalCall({}));
      return `Acknowledged ${id}.`;
    }
    // There is no shell behind a button, so the task keeps the environment that it has.
    await invoke(
      services,
      'retry',
      { id: notice.task_id },
      internalCall(services.vault.environment(notice.task_id) ?? {}),
    );
    return `Retrying ${notice.task_id}.`;
  } catch (error) {
    return messageOf(error);
  }
}
