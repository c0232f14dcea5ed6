import { existsSync, readFileSync, renameSync, writeFileSync } from 'node:fs';
import type { z } from 'zod';
import { BlockedError, messageOf } from '../../machines/shared/errors.ts';

/** A small JSON file beside a worktree. A crash leaves its old value or its new one. */
export class RecordFile<Value> {
  readonly #path: string;
  readonly #schema: z.ZodType<Value>;
  #value: Value | null | undefined;

  constructor(path: string, schema: z.ZodType<Value>) {
    this.#path = path;
    this.#schema = schema;
  }

  get value(): Value | null {
    if (this.#value === undefined) this.#value = this.#read();
    return this.#value;
  }

  set(value: Value): void {
    const draft = `${this.#path}.new`;
    writeFileSync(draft, JSON.stringify(value), { flush: true, mode: 0o600 });
    renameSync(draft, this.#path);
    this.#value = value;
  }

  #read(): Value | null {
    if (!existsSync(this.#path)) return null;

    try {
      return this.#schema.parse(JSON.parse(readFileSync(this.#path, 'utf8')));
    } catch (error) {
      throw new BlockedError(
        `${this.#path} is damaged. Delete it, then resume: ${messageOf(error)}`,
        { code: 'DAMAGED' },
      );
    }
  }
}
