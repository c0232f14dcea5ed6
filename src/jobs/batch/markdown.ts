import { headline } from '../../../machines/shared/text.ts';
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
  words,
} from '../markdown.ts';
import type { BatchReport } from './report.ts';

function countOf({ files }: BatchReport, state: string): number {
  return files.filter((file) => file.state === state).length;
}

function checkLine({ check, check_result, task_check }: BatchReport): Phrase[] {
  if (check === null) {
    return [
      task_check ? "Only each file's own check ran." : 'No check ran, so the result is unverified.',
    ];
  }

  const verdict = {
    green: 'passed',
    red: strong('failed'),
    unknown: 'has not run',
    'no check': '',
  };
  return ['The check ', verdict[check_result], ' on it: ', code(check)];
}

function summaryOf(batch: BatchReport): Block {
  const { files, branch, cost_usd, task_check, rechecked } = batch;
  const unchanged = countOf(batch, 'unchanged');

  return paragraph(
    `${countOf(batch, 'completed')} of ${files.length} files are done on `,
    code(branch),
    `, for ${dollars(cost_usd)}. ${unchanged > 0 ? `Another ${unchanged} needed no change. ` : ''}`,
    ...checkLine(batch),
    task_check && !rechecked ? " The files' checks have not run again on the last commit." : '',
  );
}

function nextSteps(batch: BatchReport): Block[] {
  const { outcome, paused, files, run, check_result, inherited } = batch;
  if (paused) return [paragraph('Paused: ', ...words(paused))];
  if (!outcome)
    return [paragraph(...words('The batch is not finished. `partitur resume` goes on.'))];

  const land = check_result === 'red' && !inherited ? 'land --no-check' : 'land';
  const done = countOf(batch, 'completed');
  const steps = [
    done > 0 && `\`partitur diff\` shows the change, and \`partitur ${land}\` merges it.`,
    done + countOf(batch, 'unchanged') < files.length &&
      `\`partitur batch --retry ${run}\` tries the other files again.`,
  ].filter(Boolean);
  return steps.length > 0 ? [paragraph(...words(steps.join(' ')))] : [];
}

export function batchMarkdown(batch: BatchReport): string {
  const { run, files, unchecked, flakes, review, outside, flagged, denials } = batch;

  const rows = files.map(({ file, state, tries, cost_usd, failure, reason }) => [
    [code(file)],
    [state === 'unchanged' ? 'no change needed' : state],
    [String(tries)],
    [dollars(cost_usd)],
    words(headline(failure ?? reason ?? '', 200)),
  ]);

  return markdownOf([
    heading(1, `Batch ${run}`),
    summaryOf(batch),
    table([[['File'], ['State'], ['Tries'], ['Cost'], ['Reason']], ...rows]),
    ...listSection(
      'Merged unchecked, since the check was already failing',
      unchecked.map((file) => [code(file)]),
    ),
    ...listSection(
      'Flaky checks',
      flakes.map(({ command, commit }) => [
        code(headline(command, 300)),
        ` gave two results on ${commit.slice(0, 8)}`,
      ]),
    ),
    ...listSection(
      'The review',
      (review ? [`${review.verdict}. ${review.report}`, ...review.objections] : []).map(words),
    ),
    ...listSection(
      "Edits outside a task's own file",
      outside.map(({ file, by, commit }) => [
        ...[code(file), ', by the task for ', code(by)],
        `, in ${commit.slice(0, 8)}`,
      ]),
    ),
    ...listSection(
      'Edits that could weaken the checks',
      flagged.map(({ file, kind, commit, subject }) => [
        code(file),
        ` (${kind}), in ${commit.slice(0, 8)} ${subject}`,
      ]),
    ),
    ...listSection(
      'Denied',
      denials.map(({ file, operation, reason }) => [
        ...[file === null ? 'No file' : code(file), ': ', code(headline(operation, 300))],
        ` (${reason})`,
      ]),
    ),
    ...nextSteps(batch),
  ]);
}
