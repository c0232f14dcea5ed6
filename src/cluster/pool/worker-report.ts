import { RUNTIME } from '../../../machines/shared/addresses.ts';
import type { Notice } from '../../../machines/shared/events.ts';
import type { Operation } from './work-requests.ts';

/** Turns the coming and going of jobs into events: where each lease is, and who was lost. */
export class WorkerReport {
  readonly #publish: (notice: Notice) => void;
  /** What was last said of each slot. */
  readonly #said = new Map<number, { worker: string; lease: string }>();
  readonly #lost = new Set<string>();

  constructor(publish: (notice: Notice) => void) {
    this.#publish = publish;
  }

  /** A job is on its way to a worker. One that was lost counts again only once it has answered. */
  sent(worker: string, slot: number, operation: Operation): void {
    const placed = 'lease' in operation ? operation.kind !== 'close' : operation.kind === 'check';
    if (!placed || this.#lost.has(worker)) return;

    const held = 'lease' in operation ? operation.lease : undefined;
    const lease = `${held?.task}/${held?.attempt}`;
    const said = this.#said.get(slot);
    if (said?.worker === worker && said.lease === lease) return;

    this.#said.set(slot, { worker, lease });
    this.#publish({ type: 'worker_assigned', from: RUNTIME, task: held?.task, worker });
  }

  answered(worker: string): void {
    this.#lost.delete(worker);
  }

  lost(worker: string, reason: string): void {
    if (this.#lost.has(worker)) return;

    this.#lost.add(worker);
    for (const [slot, said] of this.#said) if (said.worker === worker) this.#said.delete(slot);
    this.#publish({ type: 'worker_lost', from: RUNTIME, worker, reason });
  }
}
