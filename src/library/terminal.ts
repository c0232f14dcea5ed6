import { PARTS } from './parts.ts';

/** The run that the terminal offers to continue. */
export async function runToOffer() {
  return (await import('../delivery/runs.ts')).runToOffer({}, PARTS);
}
