import { type RequestBody, type Turn, textsOf, turnsOf } from './request.ts';

export interface CallMade {
  name: string;
  input: Record<string, unknown>;
  /** The result's text. */
  text: string;
  failed: boolean;
}

export interface MailSeen {
  id: string;
  type: string;
  from: string;
  /** The id to answer, if the mail is a request. */
  request: string | undefined;
  content: string;
}

/** What a request shows of its agent's situation. It follows from that request alone. */
export interface Scene {
  /** `lead`, `subagent`, `lead.review` for the reviewer of `--review`, or a teammate's name. */
  who: string;
  /** The task in hand. It is gone once completed or given up. */
  task: string | undefined;
  attempt: number | undefined;
  /** Replies so far on this task; with no task, since the last one or since the start. */
  step: number;
  /** The calls in those replies, with their results. */
  calls: CallMade[];
  /** The previous reply's calls, with their results, whichever task they were for. */
  last: CallMade[];
  /** Mail that came since the previous reply. */
  mail: MailSeen[];
  /** All text that came since the previous reply, results apart. */
  news: string;
  /** All text that the conversation was sent, results apart. */
  heard: string;
  wantsSummary: boolean;
}

const NAME = /^You are ([^\s,]+), /;
const ASSIGNMENT = /<assignment task="([^"]+)" attempt="(\d+)">/g;
const MAIL = /<mail ([^>]*)>\n([\s\S]*?)\n<\/mail>/g;
const BOOKMARK = /Scripted summary: (\S+) was at step (\d+) of (\S+)\./g;

/** A summary that lets a script go on at the same step in the conversation that it opens. */
export function summaryOf({ who, task, attempt, step }: Scene): string {
  return `Scripted summary: ${who} was at step ${step} of ${stintOf(task, attempt)}.`;
}

export function readScene(body: RequestBody): Scene {
  const turns = turnsOf(body);
  const rounds = roundsOf(turns);
  const who = whoAsks(body, textsOf(turns[0]?.content ?? [])[0] ?? '');
  const news = rounds.at(-1)?.text ?? '';

  const { task, attempt, start } = currentStint(rounds);
  const bookmark = [...(rounds[0]?.text ?? '').matchAll(BOOKMARK)].at(-1);
  const resumes = start === 0 && bookmark?.[1] === who && bookmark[3] === stintOf(task, attempt);

  return {
    who,
    task,
    attempt,
    step: rounds.length - 1 - start + (resumes ? Number(bookmark[2]) : 0),
    calls: rounds.slice(start + 1).flatMap((round) => round.calls),
    last: rounds.at(-1)?.calls ?? [],
    mail: mailIn(news),
    news,
    heard: rounds.map((round) => round.text).join('\n'),
    wantsSummary:
      textsOf(turns.at(-1)?.content ?? [])
        .at(-1)
        ?.startsWith('Summarise') ?? false,
  };
}

/** A user turn, with the calls that it answers. */
interface Round {
  calls: CallMade[];
  text: string;
}

function roundsOf(turns: Turn[]): Round[] {
  return turns.flatMap(({ role, content }, index) => {
    if (role !== 'user') return [];

    const results = content.filter((block) => block.type === 'tool_result');
    const calls = (turns[index - 1]?.content ?? [])
      .filter((block) => block.type === 'tool_use')
      .map(({ id, name, input }) => {
        const result = results.find((block) => block.tool_use_id === id);
        const text = textsOf(result?.content ?? []).join('\n');
        return { name, input, text, failed: result?.is_error ?? false };
      });
    return { calls, text: textsOf(content).join('\n') };
  });
}

function whoAsks({ tools }: RequestBody, firstText: string): string {
  const isOffered = (name: string) => tools.some((tool) => tool.name === name);

  if (isOffered('propose_team')) return 'lead';
  if (isOffered('submit_review')) return 'lead.review';
  return (isOffered('send_message') && NAME.exec(firstText)?.[1]) || 'subagent';
}

/** One attempt at a task, or the time between two. It begins in the round `start`. */
interface Stint {
  task?: string;
  attempt?: number;
  start: number;
}

function currentStint(rounds: Round[]): Stint {
  let stint: Stint = { start: 0 };

  for (const [start, { calls, text }] of rounds.entries()) {
    const ended = calls.some(({ name, failed }) => /^(complete|fail)_task$/.test(name) && !failed);
    if (ended) stint = { start };

    const [, task, attempt] = [...text.matchAll(ASSIGNMENT)].at(-1) ?? [];
    const isRepeat = task === stint.task && Number(attempt) === stint.attempt;
    if (task && !isRepeat) stint = { task, attempt: Number(attempt), start };
  }
  return stint;
}

function stintOf(task: string | undefined, attempt: number | undefined): string {
  return task ? `${task}#${attempt}` : 'its-conversation';
}

function mailIn(text: string): MailSeen[] {
  return [...text.matchAll(MAIL)].map(([, attributes = '', content = '']) => {
    const attribute = (name: string) => new RegExp(`\\b${name}="([^"]*)"`).exec(attributes)?.[1];

    return {
      id: attribute('id') ?? '',
      type: attribute('type') ?? '',
      from: attribute('from') ?? '',
      request: attribute('request'),
      content: content.replace(/&lt;(?=\s*\/?\s*(mail|assignment)\b)/gi, '<'),
    };
  });
}
