import { CALL_ERRORS } from '../../../machines/call/wording.ts';
import type { ToolOutput } from '../../../machines/shared/calls.ts';
import { byteLength } from '../../../machines/shared/text.ts';
import { isRead } from '../../workspace/workspace.ts';
import { WorkerLostError } from './pool.ts';
import type { RemoteSlot } from './remote-slot.ts';
import type { Operation, Results } from './work-requests.ts';

/** Temporal refuses 2 MiB. No model writes this much in one reply. */
export const MAX_CALL_BYTES = 1_500_000;

const CUT_OFF =
  'The machine that was running this call stopped answering, so its outcome is unknown. It was not run again. Look before you repeat it.';

function rebuiltNotice({ hasUnsavedWork }: RemoteSlot): string {
  const saved = hasUnsavedWork
    ? 'from older saved work, so your recent changes may be missing'
    : 'as it was after your last finished change';

  return `Your worktree was lost with its machine, and has been rebuilt on another ${saved}. Background commands have ended, and files that git ignores are gone unless set-up makes them.`;
}

/** Runs an agent's call on its slot's worker, and tells it what the loss of a worker has cost. */
export async function callTool(
  remoteSlot: RemoteSlot,
  operation: Operation<'tool'>,
  signal: AbortSignal,
): Promise<ToolOutput> {
  if (byteLength(JSON.stringify(operation.call)) > MAX_CALL_BYTES) {
    return { text: 'Not run: the input is over 1.5 MB. Send it in parts.', isError: true };
  }

  try {
    const { text, isSaved, ...rest } = await atMostOnce(remoteSlot, operation, signal);
    const notice = remoteSlot.isRebuilt ? `${rebuiltNotice(remoteSlot)}\n\n` : '';

    if (remoteSlot.isRebuilt) remoteSlot.hold(remoteSlot.held);
    if (isSaved !== null) remoteSlot.hasUnsavedWork = !isSaved;
    return { ...rest, text: notice + text };
  } catch (error) {
    if (signal.aborted) return { text: CALL_ERRORS.interrupted, isError: true };
    throw error;
  }
}

/** A call goes to another worker only if it changes nothing, or is known not to have started. */
function atMostOnce(remoteSlot: RemoteSlot, operation: Operation<'tool'>, signal: AbortSignal) {
  const { id, call } = operation;
  if (isRead(call)) return remoteSlot.retried(operation, signal);

  return remoteSlot.despiteLosses(async (losses): Promise<Results['tool']> => {
    try {
      return await remoteSlot.once(operation, signal, `${id}/${losses}`);
    } catch (error) {
      if (!(error instanceof WorkerLostError && error.mayHaveStarted)) throw error;

      await remoteSlot.ensureWorker(signal);
      return { text: CUT_OFF, isError: true, isSaved: remoteSlot.isRebuilt };
    }
  });
}
