import type { Lease } from '../shared/work.ts';
import type { TaskContext } from './types.ts';

export function leaseOf({ id, attempt, slot }: TaskContext): Lease {
  return { task: id, attempt, slot };
}
