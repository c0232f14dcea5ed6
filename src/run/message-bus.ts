import { at, LEAD } from '../../machines/shared/addresses.ts';
import type { Letter } from '../../machines/shared/mail.ts';
import type { Request } from '../../machines/shared/signals.ts';
import type { Cause } from '../kernel/record.ts';
import { checked } from '../project/reading.ts';
import { text } from '../tools/schemas.ts';
import { ask } from './requests.ts';
import type { RunSession } from './session/session.ts';

export interface SendOptions {
  /** The program's own fields. They are kept beside the message, and never shown to a model. */
  metadata?: Record<string, unknown>;
}

/** A program's access to a run's mail. It writes and reads as the Lead. */
export class MessageBus {
  readonly #session: RunSession;
  /** The id of the letter that a loop was last given. */
  #inHand: string | undefined;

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

  /** A member's unread mail, but for the letter that a loop was last given. It consumes nothing. */
  peek(name = LEAD): readonly Letter[] {
    const { letters } = this.#session.world.inbox(name);
    return letters[0]?.id === this.#inHand ? letters.slice(1) : letters;
  }

  /** Takes the Lead's oldest letters, or all, and acknowledges them. Only with no Lead model. */
  async read(limit?: number): Promise<Letter[]> {
    await this.#acknowledge();
    return this.#take(limit);
  }

  /**
   * Gives the letters as they come, until the run ends or pauses. Each is acknowledged once the
   * program asks for more mail, so the one that it was handling comes again after a crash.
   */
  async *[Symbol.asyncIterator](): AsyncGenerator<Letter> {
    // Taking none is how the Lead's chart says whether this program may read its mail at all.
    if (!this.#session.hasEnded) this.#session.assertAccepted([this.#request(0)]);

    for (;;) {
      await this.#acknowledge();
      if (!(await this.#session.until(() => this.peek().length > 0))) return;

      // Another loop may have been given it meanwhile.
      const [letter] = this.#inHand === undefined ? this.peek() : [];
      if (!letter) continue;

      this.#inHand = letter.id;
      await this.#session.synced();
      yield letter;
    }
  }

  async #acknowledge(): Promise<void> {
    const isUnread = this.#inHand !== undefined;
    this.#inHand = undefined;

    if (isUnread && !this.#session.hasEnded) await this.#take(1);
  }

  async #take(limit: number | undefined): Promise<Letter[]> {
    const answer = await this.#session.request([this.#request(limit)]);
    return (answer as { letters: Letter[] }).letters;
  }

  #request(limit: number | undefined): Cause {
    return ask(at.lead, { type: 'READ_MAIL', limit }, LEAD);
  }

  #clean(content: string): string {
    return this.#session.mask(checked('the message', text, content));
  }

  #post(request: Request): Promise<unknown> {
    return this.#session.request([ask(at.team, request, LEAD)]);
  }
}
