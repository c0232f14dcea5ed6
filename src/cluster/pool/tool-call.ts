import { byteLength } from '../../../machines/vocabulary/text.ts';
import { CALL_ERRORS } from '../../../machines/wording/call.ts';
import { isRead } from '../../workspace/local-workspace.ts';
import type { ToolOutput } from '../../workspace/workspace.ts';
import type { Operation, Results } from './jobs.ts';
import { WorkerLostError } from './pool.ts';
import type { Seat } from './seat.ts';

/** Temporal refuses 2 MiB. No model writes this much in one reply. */
const MAX_CALL_BYTES = 1_500_000;

const CUT_OFF =
  'The machine that was running this call stopped answering, so its outcome is unknown. It was not run again. Look before you repeat it.';

function rebuiltNotice({ hasUnsavedWork }: Seat): string {
  const saved = hasUnsavedWork
    ? 'from older saved work, so your recent changes may be missing'
    : 'as it was after your last finished change';

  return `Your worktree was lost with its machine, and has been rebuilt on another ${saved}. Background commands have ended, and files that git ignores are gone unless set-up makes them.`;
}

/** Runs an agent's call on its slot's worker, and tells it what the loss of a worker has cost. */
export async function callTool(
  seat: Seat,
  operation: Operation<'tool'>,
  signal: AbortSignal,
): Promise<ToolOutput> {
  if (byteLength(JSON.stringify(operation.call)) > MAX_CALL_BYTES) {
    return { text: 'Not run: the input is over 1.5 MB. Send it in parts.', isError: true };
  }

  try {
    const { text, isError, isSaved } = await atMostOnce(seat, operation, signal);
    const notice = seat.isRebuilt ? `${rebuiltNotice(seat)}\n\n` : '';

    if (seat.isRebuilt) seat.lodge(seat.tenant);
    if (!isRead(operation.call)) seat.hasUnsavedWork = !isSaved;
    return { text: notice + text, isError };
  } catch (error) {
    if (signal.aborted) return { text: CALL_ERRORS.interrupted, isError: true };
    throw error;
  }
}

/** A call goes to another worker only if it changes nothing, or is known not to have started. */
function atMostOnce(seat: Seat, operation: Operation<'tool'>, signal: AbortSignal) {
  const { id, call } = operation;
  if (isRead(call)) return seat.surely(operation, signal);

  return seat.despiteLosses(async (losses): Promise<Results['tool']> => {
    try {
      return await seat.once(operation, signal, `${id}/${losses}`);
    } catch (error) {
      if (!(error instanceof WorkerLostError && error.mayHaveStarted)) throw error;

      await seat.settle(signal);
      return { text: CUT_OFF, isError: true, isSaved: seat.isRebuilt };
    }
  });
}
