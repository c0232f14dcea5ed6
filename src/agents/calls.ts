import type { ToolOutput } from '../../machines/shared/calls.ts';
import type { Signal } from '../../machines/shared/signals.ts';
import type { HeldRequest } from '../model/meter/request.ts';

/** What the agent programs of one run are waiting for, by the ids that the charts know. */
export class AgentCalls {
  readonly held = new Map<string, HeldRequest>();
  /** Has the keys that the meter adds. */
  readonly env: NodeJS.ProcessEnv;
  readonly #waiting = new Map<string, (output: ToolOutput) => void>();

  constructor(env: NodeJS.ProcessEnv) {
    this.env = env;
  }

  /** `listener` hears the answer to one call, once that is synced. */
  expect(call: string, listener: (output: ToolOutput) => void): void {
    this.#waiting.set(call, listener);
  }

  answer({ call, text, isError }: Signal<'ANSWER'>): void {
    this.#waiting.get(call)?.({ text, isError });
    this.forget(call);
  }

  forget(call: string): void {
    this.#waiting.delete(call);
    this.held.delete(call);
  }
}
