import {
  type Block,
  code,
  dollars,
  fenced,
  heading,
  listSection,
  markdownOf,
  paragraph,
  prose,
  strong,
  table,
  words,
} from '../markdown.ts';
import { counted } from '../wording.ts';
import type { Finding } from './findings.ts';
import type { ReviewReport } from './report.ts';

function verdictOf({ complete, findings, reviewers, unread, skipped, lines }: ReviewReport): Block {
  const found = counted(findings.length, 'finding');
  const isAnyDenied = skipped.some(({ reason }) => reason === 'denied');
  const kind = isAnyDenied ? 'file' : 'generated or binary file';
  const aside = skipped.length > 0 ? ` Left out: ${counted(skipped.length, kind)}.` : '';
  const read = `Changed lines read: ${lines.read} of ${lines.changed}.${aside}`;
  if (complete) return paragraph(`${found}. ${read}`);

  const missing = reviewers
    .filter(({ state }) => state !== 'completed')
    .map(({ name, parts: { assigned, completed } }) =>
      completed > 0 ? `${name} of ${counted(assigned - completed, 'part')}` : name,
    );
  const gaps = [
    missing.length > 0 && `no review from ${missing.join(', ')}`,
    unread.length > 0 && `unread changes in ${counted(unread.length, 'file')}`,
  ];
  const soFar = findings.length > 0 ? ` ${found} so far.` : '';
  return paragraph(strong('Incomplete'), `: ${gaps.filter(Boolean).join('; ')}.${soFar} ${read}`);
}

function findingOf({ file, line, side, severity, title, evidence, remarks }: Finding): Block[] {
  const said = remarks.flatMap((remark) => {
    const own = remark.title === title ? [] : [' ', ...words(remark.title)];
    return [
      paragraph(strong(remark.reviewer), ` (${remark.severity}):`, ...own),
      ...prose(remark.explanation),
    ];
  });

  return [
    heading(3, `${severity}: `, ...words(title)),
    paragraph('In ', code(`${file}:${line}`), side === 'base' ? ', which the change removes' : ''),
    fenced(evidence),
    ...said,
  ];
}

export function reviewMarkdown(review: ReviewReport): string {
  const { base, head, paused, findings, unread, skipped, reviewers } = review;
  const rows = reviewers.map(({ name, state, parts, cost_usd, failure }) => [
    [name],
    [state],
    [`${parts.completed} of ${parts.assigned}`],
    [dollars(cost_usd)],
    words(failure ?? ''),
  ]);

  return markdownOf([
    heading(1, `Review of ${base.slice(0, 8)}..${head.slice(0, 8)}`),
    verdictOf(review),
    ...(paused ? [paragraph('Paused: ', ...words(paused))] : []),
    ...(findings.length > 0 ? [heading(2, 'Findings'), ...findings.flatMap(findingOf)] : []),
    ...listSection(
      'Files with changes that nobody read',
      unread.map((file) => [code(file)]),
    ),
    ...listSection(
      'Left out',
      skipped.map(({ file, reason }) => [code(file), ` (${reason})`]),
    ),
    heading(2, 'Reviewers'),
    table([[['Reviewer'], ['State'], ['Parts'], ['Cost'], ['Failure']], ...rows]),
    ...reviewers.flatMap(({ name, report }) =>
      report ? [heading(3, `Report of ${name}`), fenced(report)] : [],
    ),
  ]);
}
