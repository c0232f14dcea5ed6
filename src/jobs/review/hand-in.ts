import { posix } from 'node:path';
import * as z from 'zod';
import { listed } from '../../../machines/shared/addresses.ts';
import { listOf } from '../../../machines/shared/text.ts';
import { line, text } from '../../tools/schemas.ts';
import { TEAMMATES, type Tool, tool } from '../../tools/tool.ts';
import { type Repository, readAt } from '../../workspace/git/repository.ts';
import type { ReviewJob } from '../job.ts';
import { SEVERITIES } from '../severity.ts';
import { encodeReview, type Remark } from './findings.ts';

const MAX_FINDINGS = 200;

const claimSchema = z.strictObject({
  file: z
    .string()
    .min(1)
    .max(4_096)
    .regex(/^[^\0]*$/),
  line: z.int().positive(),
  removed: z
    .boolean()
    .optional()
    .describe('The change deleted this code: file and line are those of the base.'),
  severity: z.enum(SEVERITIES),
  title: line.describe('The defect, in one line.'),
  explanation: text.max(10_000).describe('When it goes wrong, what follows, and how to fix it.'),
  evidence: text
    .max(4_000)
    .describe('Code copied exactly from that line, with no line number or diff mark.'),
});

type Claim = z.output<typeof claimSchema>;

/** Spacing is not evidence, so quotes are compared without it. */
function squeezed(code: string): string {
  return code.replace(/\s+/g, '');
}

/** The lines that each occurrence of `quote` runs over. */
function spansOf(quote: string, lines: string[]): [number, number][] {
  const parts = lines.map(squeezed);
  const whole = parts.join('');

  let length = 0;
  const ends = parts.map((part) => (length += part.length));
  const lineFrom = (start: number, offset: number) => {
    let index = start;
    while ((ends[index] ?? Infinity) <= offset) index += 1;
    return index;
  };

  const spans: [number, number][] = [];
  let first = 0;
  for (let at = whole.indexOf(quote); at >= 0; at = whole.indexOf(quote, at + 1)) {
    first = lineFrom(first, at);
    spans.push([first + 1, lineFrom(first, at + quote.length - 1) + 1]);
  }
  return spans;
}

/** The claim as a remark, or what is wrong with it. */
async function verify(
  { removed, ...claim }: Claim,
  job: ReviewJob,
  repository: Repository,
): Promise<Remark | string> {
  const side = removed ? 'base' : 'head';
  const file = posix.normalize(claim.file);

  const content = await readAt(repository, job[side], file);
  if (content === null) {
    return `the ${side} commit has no such file. Give its path from the root, and set removed only for deleted code.`;
  }

  const lines = content.replace(/\n$/, '').split('\n');
  if (claim.line > lines.length) return `the file ends at line ${lines.length}.`;

  const spans = spansOf(squeezed(claim.evidence), lines);
  const span = spans.find(([first, last]) => first <= claim.line && claim.line <= last);
  if (span) return { ...claim, file, side, span };

  // Models miscount lines. A quote that fits only one place says where the finding is.
  const [only, ...others] = spans;
  if (only && others.length === 0) return { ...claim, file, side, line: only[0], span: only };

  return spans.length > 0
    ? `the evidence is not on that line, but on lines ${listOf(
        spans.map(([first]) => String(first)),
        5,
      )}.`
    : 'the evidence is not in the file. Copy it exactly; a part of the line is enough.';
}

/** A review's `complete_task`. It takes all the findings at once, so none is lost or counted twice. */
export function handInReview(job: ReviewJob, repository: Repository): Tool {
  return tool({
    name: 'complete_task',
    description:
      'Hand in your review. Each finding is checked against the commit; an error result says what to fix.',
    schema: z.strictObject({
      result: text.describe('Your full report: what you examined, what you could not confirm.'),
      findings: z.array(claimSchema).max(MAX_FINDINGS).describe('Empty only if you found nothing.'),
    }),
    offeredTo: TEAMMATES,
    effect: 'team',

    async route({ result: report, findings }, { agent }) {
      const remarks: Remark[] = [];
      const faults: string[] = [];

      for (const claim of findings) {
        const verdict = await verify(claim, job, repository);
        if (typeof verdict === 'string') faults.push(`${claim.file}:${claim.line}: ${verdict}`);
        else remarks.push(verdict);
      }

      if (faults.length > 0) {
        return {
          error: `Nothing was handed in. Fix these, and call again with all findings.\n${faults.join('\n')}`,
        };
      }
      const result = encodeReview({ report, remarks });
      return { to: listed.taskOf(agent), request: { type: 'COMPLETE', result } };
    },
  });
}
