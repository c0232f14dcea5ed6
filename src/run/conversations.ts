import { at, chartOf, LEAD } from '../../machines/shared/addresses.ts';
import type { View } from '../../machines/shared/view.ts';
import type { TurnContext } from '../../machines/turn/types.ts';
import type { JournalRecord } from '../kernel/record.ts';
import type { Conversation } from '../model/conversation.ts';
import { Transcript } from '../model/transcript.ts';
import { frozenOf } from './frozen.ts';

/** Each living agent's history, as a fold over records. */
export class Conversations {
  readonly #view: View;
  readonly #byTurn = new Map<string, Transcript>();

  constructor(view: View) {
    this.#view = view;
  }

  of(agent: string): Conversation {
    const conversation = this.#byTurn.get(at.turn(agent));
    if (!conversation) throw new Error(`${agent} has no conversation.`);
    return conversation;
  }

  apply({ actors = {}, entries = [], notes }: JournalRecord): void {
    // New prompts come only with a new conversation for the Lead, who is then alone.
    if (notes?.frozen && this.#byTurn.has(at.turn(LEAD)))
      this.#byTurn.set(at.turn(LEAD), new Transcript(frozenOf(this.#view).profiles.lead));

    for (const [address, actor] of Object.entries(actors)) {
      if (chartOf(address) !== 'turn') continue;

      if (!actor) {
        this.#byTurn.delete(address);
      } else if (!this.#byTurn.has(address)) {
        const { profile } = actor.context as TurnContext;
        this.#byTurn.set(address, new Transcript(frozenOf(this.#view).profiles[profile]));
      }
    }

    for (const { agent, entry } of entries) this.#byTurn.get(at.turn(agent))?.add(entry);
  }
}
