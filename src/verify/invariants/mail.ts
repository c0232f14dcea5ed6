import { at, LEAD, RUNTIME, USER } from '../../../machines/shared/addresses.ts';
import { DEAD_LETTERS, type Letter } from '../../../machines/shared/mail.ts';
import { all, runIs, settingsOf } from '../../../machines/shared/select.ts';
import { isIn } from '../../../machines/shared/view.ts';
import { toolOf } from '../surroundings/model.ts';
import type { Transition } from '../surroundings/state.ts';
import { anyOf, type Complaint, type Invariant } from './invariant.ts';
import { fits, movesOf, noticesOf } from './observe.ts';

/** Somebody's own words, as opposed to a notice of the protocol. */
function isWritten({ type, from }: Letter): boolean {
  return from !== RUNTIME && (type === 'message' || type === 'broadcast');
}

function postedTo({ commit }: Transition, name: string): Letter[] {
  return (commit.posted ?? []).filter(({ inbox }) => inbox === name).map(({ letter }) => letter);
}

/**
 * Every letter that a member had or got is still unread, or has been read once, in its turn.
 * A program that leads has no history to read it into.
 */
function mailFault(step: Transition, name: string): Complaint {
  const { before, commit, after } = step;
  if (name === LEAD && settingsOf(after.world).lead === 'program') return false;

  const held = [...before.world.inbox(name).letters, ...postedTo(step, name)];
  const unread = after.world.inbox(name).letters.map(({ id }) => id);
  const gone = held.filter(({ id }) => !unread.includes(id));

  if (isIn(after.world.actor(at.member(name)), 'SHUTDOWN')) {
    const deadLetters = postedTo(step, DEAD_LETTERS).filter(({ to }) => to === name);
    const written = gone.filter(isWritten);
    return deadLetters.length < written.length && `${name} stopped, and its mail vanished.`;
  }

  // The user's words can also arrive inside the result of the call that they cut short.
  const history = (commit.entries ?? []).filter(({ agent }) => agent === name);
  const isQuoted = ({ from, content }: Letter) =>
    from === USER &&
    history.some(({ entry }) => entry.kind === 'result' && entry.text.includes(content));

  const read = history.flatMap(({ entry }) => (entry.kind === 'mail' ? entry.id : []));
  const due = gone.filter((letter) => read.includes(letter.id) || !isQuoted(letter));
  const expected = due.map(({ id }) => id);
  if (read.join() !== expected.join()) {
    return `${name} read [${read}], but [${expected}] left its inbox.`;
  }

  const last = held.findLastIndex(({ id }) => read.includes(id));
  const passed = held.slice(0, last + 1).find(({ id }) => unread.includes(id));
  return passed && `${name} read later mail before ${passed.id}.`;
}

export const mailInvariants: Invariant[] = [
  {
    name: 'guarantee 4: a message bears the name of its real sender',
    step: ({ commit, move: { said } }) =>
      anyOf(commit.posted, ({ inbox, letter }) => {
        const isForged = inbox !== DEAD_LETTERS && isWritten(letter) && letter.from !== said?.by;
        return said && isForged && `${said.by} wrote as ${letter.from}.`;
      }),
  },

  {
    name: 'guarantee 5: a message that was reported sent was posted',
    step: ({ commit }) =>
      anyOf(commit.entries, ({ agent, entry }) => {
        if (entry.kind !== 'result' || entry.isError || toolOf(entry.call) !== 'send_message') {
          return false;
        }

        const isPosted = commit.posted?.some(({ letter }) => letter.from === agent);
        return !isPosted && `${agent} was told that its message was sent, but nobody got it.`;
      }),
  },

  {
    name: 'guarantee 5: mail enters a history once and in order, or becomes a dead letter',
    step(step) {
      const { taken = [], entries = [] } = step.commit;
      const readers = entries
        .filter(({ entry }) => entry.kind === 'mail')
        .map(({ agent }) => agent);

      return anyOf(new Set([...taken.map(({ inbox }) => inbox), ...readers]), (name) =>
        mailFault(step, name),
      );
    },
  },

  {
    name: 'guarantee 6: nobody idles on mail that should wake them',
    state({ world }) {
      const wakes = (name: string) =>
        world.inbox(name).letters.some((letter) => isWritten(letter) && !letter.priority);

      // A program that leads reads its mail when it likes.
      const leadSleeps = isIn(world.actor(at.lead), 'IDLE') && settingsOf(world).lead === 'model';
      if (leadSleeps && wakes(LEAD)) return 'The Lead idles on mail.';

      return anyOf(all(world, 'teammate'), (teammate) => {
        const { name } = teammate.context;
        const sleeps = isIn(teammate, 'IDLE', 'WORK.listening', 'SHUTDOWN.stopped');
        return sleeps && wakes(name) && `${name} idles on mail.`;
      });
    },
  },

  {
    name: 'guarantee 6: an idle notice costs the Lead no turn',
    step(step) {
      const isWoken = movesOf(step, 'lead').some(
        ({ event, path }) => event === 'SETTLED' && path === 'WORK',
      );
      if (!isWoken) return false;

      const mail = [...step.before.world.inbox(LEAD).letters, ...postedTo(step, LEAD)];
      return (
        mail.every(({ type }) => ['idle_notification', 'base_checked'].includes(type)) &&
        'The Lead woke for nothing.'
      );
    },
  },

  {
    name: 'guarantee 7: control mail comes before new work',
    step: (step) =>
      anyOf(noticesOf(step, 'task_started'), ({ from }) => {
        const isAsked = all(step.after.world, 'shutdown').some(
          (request) => isIn(request, 'pending') && request.context.teammate === from,
        );
        return isAsked && `${from} took a task after it was asked to stop.`;
      }),
  },

  {
    name: 'guarantee 7: no teammate idles beside a ready task that fits it',
    state: ({ world }) =>
      runIs(world, 'running') &&
      anyOf(all(world, 'teammate'), (teammate) => {
        if (!isIn(teammate, 'IDLE')) return false;

        const ready = all(world, 'task').find(
          (task) => isIn(task, 'pending') && fits(task.context, teammate.context),
        );
        return ready && `${teammate.context.name} idles, though ${ready.context.id} is ready.`;
      }),
  },
];
