/**
 * What a teammate's history is worth at the start of a task. Nobody knows which of it the task
 * needs, so that is estimated: the first task of a conversation reads all that it needs, a later one
 * only what is new, and the difference is what a fresh start would have to read again.
 */

/** Sizes are in tokens, and costs in the units of `ratesOf`. */
export interface History {
  /** The last tasks that it was handed. */
  tasks: string[];
  /** The conversation as the last of them began. `spare` is the part not known to be needed. */
  start: { isFirst: boolean; size: number; spare: number; rate: number };
  /** What the first task of this conversation added, and that of the one before. */
  first: number;
  firstBefore: number;
  /** What was added by the last task that began with a history. */
  later: number;
  /** What the spare part has cost in this conversation. */
  paid: number;
}

export const NO_HISTORY: History = {
  tasks: [],
  start: { isFirst: true, size: 0, spare: 0, rate: 0 },
  first: 0,
  firstBefore: 0,
  later: 0,
  paid: 0,
};

/** The conversation as it stands, if it has had a reply. */
export interface Conversation {
  /** Without the instructions and tools, which a fresh start has too. */
  size: number;
  /** See `Resending`. */
  rate: number;
  /** The price of a token that is not in the cache. */
  writeRate: number;
  cacheHasRunOut: boolean;
  /** The size of what a fresh start would open with. */
  opening: number;
}

const TASKS_RECAPPED = 5;

/** Finding one's way again takes a few searches and calls, however little is then read. */
const LEAST_REREAD = 2_000;

function weigh(before: History, { size, rate }: Conversation) {
  const { start } = before;
  const added = Math.max(0, size - start.size);
  const rateOfATask = rate - start.rate;

  const history = start.isFirst
    ? { ...before, first: added, firstBefore: before.first, paid: 0 }
    : { ...before, later: added, paid: Math.round(before.paid + start.spare * rateOfATask) };

  const { first, firstBefore, later } = history;
  const shareOf = (read: number) => Math.min(size, Math.max(0, read - later));

  // One large first task may be chance. What two fresh starts have both read is needed.
  const spare = size - shareOf(Math.min(first, firstBefore));
  return { history, rateOfATask, spare, needed: shareOf(first) };
}

/**
 * Counts what the history has cost so far, and what it would on one more task like the last. So a
 * history that is never needed again costs no more than reading it once more would have.
 */
export function costsMoreThanReading(before: History, conversation: Conversation): boolean {
  const { size, opening, writeRate, cacheHasRunOut } = conversation;
  const { history, rateOfATask, spare, needed } = weigh(before, conversation);

  const toKeep = history.paid + spare * rateOfATask + (cacheHasRunOut ? size * writeRate : 0);
  return toKeep > (opening + LEAST_REREAD + needed) * writeRate;
}

/** How many tokens of the history the next task is likely to need. */
export function neededOf(before: History, conversation: Conversation): number {
  return weigh(before, conversation).needed;
}

export function withTask(
  before: History,
  task: string,
  {
    conversation,
    rate,
    isKept,
  }: { conversation: Conversation | null; rate: number; isKept: boolean },
): History {
  const tasks = [...before.tasks.filter((id) => id !== task), task].slice(-TASKS_RECAPPED);
  const afresh = { ...NO_HISTORY.start, rate };
  if (!conversation) return { ...before, tasks, start: afresh };

  const { history, spare } = weigh(before, conversation);
  const start = isKept ? { isFirst: false, size: conversation.size, spare, rate } : afresh;
  return { ...history, tasks, start };
}
