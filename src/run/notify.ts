import { spawn } from 'node:child_process';
import { once } from 'node:events';
import type { Socket } from 'node:net';
import { messageOf } from '../../machines/shared/errors.ts';
import { type Settings, waitsForAPerson } from '../../machines/shared/settings.ts';
import { headline } from '../../machines/shared/text.ts';
import type { RunEvent } from '../views/events.ts';
import type { Status } from '../views/status.ts';

/** A command that hangs must not keep a finished run's process alive for ever. */
const TIMEOUT_MS = 30_000;

/** Whether the run has ended, or waits for a person from this event on. */
export function needsAttention(event: RunEvent, settings: Settings, status: () => Status): boolean {
  switch (event.type) {
    case 'run_finished':
      return true;
    case 'run_paused':
      return event.reason !== 'interrupted';
    case 'approval_requested':
      return (
        waitsForAPerson(settings) &&
        status().approvals.some(
          ({ id, state, reviewer }) =>
            id === event.approval && state === 'pending' && reviewer === 'user',
        )
      );
    // Such a run ends only on the user's word.
    case 'lead_replied':
      return (
        settings.ending === 'manual' &&
        status().members.every(({ name, state }) => name === event.from || state !== 'WORK')
      );
    default:
      return false;
  }
}

/** Runs the user's `--notify` command. Resolves with a warning if it fails, which changes nothing else. */
export async function notify(
  command: string,
  event: RunEvent & { run: string },
  place: { cwd: string; env: NodeJS.ProcessEnv | undefined },
): Promise<string | undefined> {
  // Its own group, so that all that it started can be ended.
  const child = spawn(command, {
    ...place,
    shell: true,
    detached: true,
    stdio: ['pipe', 'ignore', 'pipe'],
  });
  const timer = setTimeout(() => child.pid && process.kill(-child.pid, 'SIGKILL'), TIMEOUT_MS);
  let stderr = '';

  child.stdin.on('error', () => {}).end(`${JSON.stringify(event)}\n`);
  child.stderr.setEncoding('utf8').on('data', (text) => {
    stderr = (stderr + text).slice(-1_000);
  });

  try {
    const [code] = await once(child, 'exit');
    if (code === 0) return undefined;
    return code === null
      ? `The --notify command was ended. It may take ${TIMEOUT_MS / 1000} s.`
      : `The --notify command exited with ${code}. ${headline(stderr, 300)}`.trim();
  } catch (error) {
    return `The --notify command cannot run: ${messageOf(error)}`;
  } finally {
    clearTimeout(timer);
    // What it left running in the background is neither waited for nor cut off.
    (child.stderr as Socket).unref();
  }
}
