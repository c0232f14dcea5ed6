import type { Nodes, RootContent } from 'mdast';
import { fromMarkdown } from 'mdast-util-from-markdown';
import { clip, headline } from '../../../machines/shared/text.ts';
import {
  type Block,
  code,
  dollars,
  heading,
  listSection,
  markdownOf,
  type Phrase,
  paragraph,
  strong,
  table,
} from '../../jobs/markdown.ts';
import { reviewLines } from '../../views/review.ts';
import type { Status } from '../../views/status.ts';
import { plain } from '../../views/text.ts';
import { cautions, checkResultWords } from '../verdict.ts';

/** With these, and every character escaped, the text stays within GitHub's 65,536. */
const SUMMARY_LENGTH = 8_000;
const CAUTION_LENGTH = 2_000;
const TASKS_LISTED = 60;
const FINDINGS_LISTED = 6;
const FINDING_LENGTH = 400;
const DEEPEST_NESTING = 8;

type Fact = [label: string, ...Phrase[]];

/** What a person writes outside these lines survives an update. */
const [START, END] = ['<!-- partitur -->', '<!-- /partitur -->'];
const OWN_PART = new RegExp(`^${START}\\r?$.*^${END}(?=\\r?$)`, 'ms');

/**
 * Hosts act on these after they have read the Markdown, so no escape helps: a reference that can
 * close an issue, an address, and one of GitLab's commands.
 */
const ACTIVE = /[#!](?=\d)|\bGH(?=-\d)|:(?=\/\/)|\bwww(?=\.)|(?<=^\s*)\/(?=[a-z])/gim;

const inactive = (value: string) => plain(value).replace(ACTIVE, '$&\u200B');

const KEPT = new Set(['paragraph', 'list', 'listItem', 'emphasis', 'strong']);
const BLOCK_PARENTS = new Set(['root', 'listItem']);

/** A model's Markdown with its lists, stress and code. The rest, such as links and HTML, is text. */
function inert(parent: Nodes, source: string, depth = 0): RootContent[] {
  return ('children' in parent ? parent.children : []).flatMap(
    (node): RootContent | RootContent[] => {
      if (node.type === 'text') return paragraph(inactive(node.value)).children;
      if (node.type === 'code') return { type: 'code', value: node.value };
      if (node.type === 'inlineCode' || node.type === 'break') return node;
      if (KEPT.has(node.type) && (depth < DEEPEST_NESTING || node.type === 'listItem')) {
        return { ...node, children: inert(node, source, depth + 1) } as RootContent;
      }

      const written = source.slice(node.position?.start.offset, node.position?.end.offset);
      const asText = paragraph(inactive(written));
      return BLOCK_PARENTS.has(parent.type) ? asText : asText.children;
    },
  );
}

function summaryOf({ summary }: Status): Block[] {
  if (!summary) return [];

  const source = plain(clip(summary, SUMMARY_LENGTH));
  return [{ type: 'blockquote', children: inert(fromMarkdown(source), source) as Block[] }];
}

function tasksOf({ tasks }: Status): Block[] {
  if (tasks.length === 0) return [];

  // What is not completed matters most, and must not be what is cut.
  const isDone = ({ state }: { state: string }) => Number(state === 'completed');
  const rows = tasks
    .toSorted((a, b) => isDone(a) - isDone(b))
    .slice(0, TASKS_LISTED)
    .map(({ id, subject, state }) => [id, subject, state]);
  const rest = tasks.length - rows.length;

  const all = [['Task', 'Subject', 'State'], ...rows, ...(rest > 0 ? [[`and ${rest} more`]] : [])];
  return [
    heading(2, 'Tasks'),
    table(all.map((row) => row.map((cell) => [inactive(headline(cell, 100))]))),
  ];
}

function checkOf(status: Status, pushed: string): Phrase[] {
  if (pushed !== status.tip) {
    return [`none on ${pushed.slice(0, 8)}, since the branch was moved outside the run`];
  }
  const command = status.check ? [code(headline(status.check, CAUTION_LENGTH)), ': '] : [];
  return [...command, checkResultWords(status)];
}

/** An item is one line, so each of the review's findings needs its own. */
function reviewOf({ review }: Status): Fact[] {
  if (!review) return [];

  const [verdict = '', ...findings] = reviewLines(review);
  const rest = findings.length - FINDINGS_LISTED;
  const listed = [...findings.slice(0, FINDINGS_LISTED), ...(rest > 0 ? [`and ${rest} more`] : [])];
  return [
    ['Review', inactive(verdict)],
    ...listed.map((line): Fact => ['Finding', inactive(headline(line, FINDING_LENGTH))]),
  ];
}

function verdictOf(status: Status, pushed: string): Block[] {
  const { run, outcome, cost_usd } = status;
  const facts: Fact[] = [
    ['Run', `${run}: ${outcome ?? 'not finished'}`],
    ['Check', ...checkOf(status, pushed)],
    ...cautions({ ...status, review: null }).map(
      ([label, words]): Fact => [
        label,
        inactive(headline(words, CAUTION_LENGTH * (label === 'Tests' ? 4 : 1))),
      ],
    ),
    ...reviewOf(status),
    ['Cost', dollars(cost_usd)],
  ];

  const items = facts.map(([label, ...phrases]) => [strong(`${label}:`), ' ', ...phrases]);
  return listSection('Verdict', items);
}

/** The text of a request for the commit `pushed`. No model call goes into it. */
export function bodyOf(status: Status, pushed: string): string {
  const children = [...summaryOf(status), ...tasksOf(status), ...verdictOf(status, pushed)];
  return `${START}\n\n${markdownOf(children)}\n\n${END}`;
}

export function updatedBody(present: string, body: string): string {
  if (OWN_PART.test(present)) return present.replace(OWN_PART, () => body);
  return `${present.trimEnd()}\n\n${body}`.trimStart();
}
