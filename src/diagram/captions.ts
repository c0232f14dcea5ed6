import { rivalsOf } from './arrows.ts';
import { type Group, groupBy, type TransitionOutline, triggerOf } from './outline.ts';
import { type Line, type Span, wrap } from './text.ts';

/**
 * How much is written of a transition. Each leaves out more, down to `lit`, where an arrow has its
 * event only while it is lit. A tooltip always has it all.
 */
export type Detail = 'actions' | 'guards' | 'events' | 'lit';

/** A text that is lit as one: a transition's, or that of several which read alike. */
export interface Caption {
  transitions: TransitionOutline[];
  lines: Line[];
}

const ARROW_TEXT_WIDTH = 135;
/** Rivals lie side by side, so a line saved in each is much height. */
const RIVAL_TEXT_WIDTH = 240;
const LIST_TEXT_WIDTH = 270;
const LONGEST_EVENT = 11;
const INDENT: Span = { text: '\u00a0'.repeat(3), font: 'note' };

export function arrowCaptions(arrow: Group, all: TransitionOutline[], detail: Detail): Caption[] {
  return captionsOf(arrow, (transition) => {
    const rivals = rivalsOf(transition, all);
    const own = transition.actions.filter((name) =>
      rivals.every(({ actions }) => !actions.includes(name)),
    );
    const [event, guard] = [eventSpan(transition), guardSpans(transition)];
    const hasOutcome = rivals.length > 0 && own.length > 0;

    // "Else" says nothing of an outcome, so it is named by what it alone does.
    const isElse = transition.guard === 'else';
    if (detail === 'actions' || detail === 'guards') {
      const outcome = hasOutcome && isElse ? actionSpans(own) : [];
      return wrap([event, ...guard, ...outcome], ARROW_TEXT_WIDTH);
    }

    if (rivals.length === 0) return halves(event);
    const mark = hasOutcome && (isElse || guard.length > 1) ? actionSpans(own.slice(0, 1)) : guard;
    return wrap([event, ...mark], RIVAL_TEXT_WIDTH);
  });
}

/** For transitions with no target. Their actions are all there is to see of them. */
export function listCaptions(staying: TransitionOutline[], detail: Detail): Caption[] {
  return captionsOf(staying, (transition) => {
    const spans = [
      eventSpan(transition),
      ...(detail === 'actions' || detail === 'guards' ? guardSpans(transition) : []),
      ...(detail === 'actions' ? actionSpans(transition.actions) : []),
    ];
    return wrap(spans, LIST_TEXT_WIDTH).map((line, row) => (row > 0 ? [INDENT, ...line] : line));
  });
}

function captionsOf(
  transitions: TransitionOutline[],
  linesOf: (transition: TransitionOutline) => Line[],
): Caption[] {
  return groupBy(transitions, (one) => JSON.stringify([one.event, linesOf(one)])).map((group) => ({
    transitions: group,
    lines: linesOf(group[0]),
  }));
}

function eventSpan(transition: TransitionOutline): Span {
  return { text: triggerOf(transition), font: 'event' };
}

/** A long name on two lines, broken between the words that are nearest to its middle. */
function halves({ text, font }: Span): Line[] {
  const offCentre = (at: number) => Math.abs(at - text.length / 2);
  const breaks = [...text.matchAll(/[_ ]/g)].map(({ index }) => index + 1);
  const [at] =
    text.length > LONGEST_EVENT ? breaks.sort((a, b) => offCentre(a) - offCentre(b)) : [];

  return (at ? [text.slice(0, at), text.slice(at)] : [text]).map((part) => [{ text: part, font }]);
}

function guardSpans({ guard }: TransitionOutline): Span[] {
  if (!guard) return [];

  // A line may break before `and` and `or`, and nowhere else.
  return `[${guard}]`.split(/ (?=and |or )/).map((text) => ({ text, font: 'guard' }));
}

function actionSpans(actions: string[]): Span[] {
  return `/ ${actions.join(', ') || 'nothing'}`
    .split(/(?<=,) /)
    .map((text) => ({ text, font: 'note' }));
}
