import { posix } from 'node:path';
import * as z from 'zod';
import { at } from '../../machines/shared/addresses.ts';
import { type Remark, SEVERITIES } from '../../machines/shared/review.ts';
import { listOf } from '../../machines/shared/text.ts';
import { line, text } from './schemas.ts';
import { type Tool, tool } from './tool.ts';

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

export const reviewSchema = z.strictObject({
  result: text.describe('Your full report: what you examined, what you could not confirm.'),
  findings: z.array(claimSchema).max(MAX_FINDINGS).describe('Empty only if you found nothing.'),
});

/** A file's text before or after the change under review, or null if there is no such file. */
export type ReadSide = (side: Remark['side'], file: string) => Promise<string | null>;

type Claim = z.output<typeof claimSchema>;

/** Spacing is not evidence, so quotes are compared without it, and without the NULs of UTF-16. */
function squeezed(code: string): string {
  return code.replace(/[\s\0␀]+/g, '');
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
async function verify({ removed, ...claim }: Claim, read: ReadSide): Promise<Remark | string> {
  const side = removed ? 'base' : 'head';
  const file = posix.normalize(claim.file);

  const content = await read(side, file);
  if (content === null) {
    return `the ${side} commit has no such file that you may read. Give its path from the root, and set removed only for deleted code.`;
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

/** All the findings at once, so that none is lost or counted twice. */
export async function remarksOf(
  findings: Claim[],
  read: ReadSide,
): Promise<{ remarks: Remark[] } | { error: string }> {
  const remarks: Remark[] = [];
  const faults: string[] = [];

  for (const claim of findings) {
    const verdict = await verify(claim, read);
    if (typeof verdict === 'string') faults.push(`${claim.file}:${claim.line}: ${verdict}`);
    else remarks.push(verdict);
  }

  if (faults.length === 0) return { remarks };
  return {
    error: `Nothing was handed in. Fix these, and call again with all findings.\n${faults.join('\n')}`,
  };
}

export const HAND_IN_A_REVIEW =
  'Hand in your review. Each finding is checked against the commit; an error result says what to fix.';

/** How the reviewer of `--review` ends its round. */
export function submitReview(read: ReadSide): Tool {
  return tool({
    name: 'submit_review',
    description: HAND_IN_A_REVIEW,
    schema: reviewSchema.extend({
      goal_is_met: z.boolean().describe('Whether the change does all that the user asked.'),
      special_cases_tests: z
        .boolean()
        .describe('Whether any code passes a test without doing the work.'),
    }),
    offeredTo: ['reviewer'],
    effect: 'team',

    async route({ result: report, findings, goal_is_met, special_cases_tests }) {
      const found = await remarksOf(findings, read);
      if ('error' in found) return found;

      const review = {
        ...found,
        report,
        goalIsMet: goal_is_met,
        specialCasesTests: special_cases_tests,
      };
      return { to: at.finalReview, request: { type: 'SUBMIT_REVIEW', review } };
    },
  });
}
