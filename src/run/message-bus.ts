import { at, LEAD } from '../../machines/shared/addresses.ts';
import type { Letter } from '../../machines/shared/mail.ts';
import type { Request } from '../../machines/shared/signals.ts';
import { checked } from '../project/reading.ts';
import { text } from '../tools/schemas.ts';
import { ask } from './requests.ts';
import type { RunSession } from './session.ts';

export interface SendOptions {
  /** The program's own fields. They are kept beside the message, and never shown to a model. */
  metadata?: Record<string, unknown>;
}

/** A program's access to a run's mail. It writes and reads as the Lead. */
export class MessageBus {
  readonly #session: RunSession;

  /** @internal */
  constructor(session: RunSession) {
    this.#session = session;
  }

  /** Resolves once the message is synced to the journal. */
  async send(to: string, content: string, { metadata }: SendOptions = {}): Promise<void> {
    await this.#post({ type: 'SEND', to, content: this.#clean(content), metadata });
  }

  async broadcast(content: string, { metadata }: SendOptions = {}): Promise<void> {
    await this.#post({ type: 'BROADCAST', content: this.#clean(content), metadata });
  }

  /** A member's unread mail. It consumes nothing. */
  peek(name = LEAD): readonly Letter[] {
    return this.#session.world.inbox(name).letters;
  }

  /** Takes the Lead's oldest letters, or all, and acknowledges them. Only with no Lead model. */
  async read(limit?: number): Promise<Letter[]> {
    const answer = await this.#session.request([ask(at.lead, { type: 'READ_MAIL', limit }, LEAD)]);
    return (answer as { letters: Letter[] }).letters;
  }

  /** Reads letters as they come, until the run ends. One at a time, so that `break` loses none. */
  async *[Symbol.asyncIterator](): AsyncGenerator<Letter> {
    while (await this.#session.until(() => this.peek().length > 0)) yield* await this.read(1);
  }

  #clean(content: string): string {
    return this.#session.mask(checked('the message', text, content));
  }

  #post(request: Request): Promise<unknown> {
    return this.#session.request([ask(at.team, request, LEAD)]);
  }
}
