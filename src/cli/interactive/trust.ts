import { inspectTrust, trustProject } from '../../index.ts';
import type { Controls } from './controls.ts';

export const TRUST_ANSWERS = {
  without: 'No, go on without them',
  always: 'Yes, until they change',
};

export function trustQuestion(parts: string[]): { title: string; body: string } {
  const opening = 'Its files would run these commands, or widen these permissions and caps:';
  return { title: 'Trust this repository?', body: [opening, ...parts].join('\n') };
}

/** Shows what the repository's own files would run or allow, and asks. False if the user left instead. */
export async function askForTrust(controls: Controls): Promise<boolean> {
  const { trusted, parts } = await inspectTrust();
  if (trusted) return true;

  const { title, body } = trustQuestion(parts);
  const answer = await controls.ask(title, body, Object.values(TRUST_ANSWERS));
  if (answer === TRUST_ANSWERS.always) await trustProject({ parts });
  return answer !== undefined;
}
