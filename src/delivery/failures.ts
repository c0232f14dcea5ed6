import { failuresIn } from '../workspace/shell/shorten.ts';
import { readTestReport } from '../workspace/test-report/index.ts';

const LINES_SHOWN_WHOLE = 80;
const LAST_LINES = 20;

/** What a person needs of a failed command's output: no passes, and of much, the failures and the end. */
export function failuresOnly(output: string): string {
  const lines = readTestReport(output).withoutPasses.trimEnd().split('\n');
  if (lines.length <= LINES_SHOWN_WHOLE) return lines.join('\n');

  // With no sign of where the failures are, any line may be one.
  const failures = failuresIn(lines.join('\n'));
  if (!failures) return lines.join('\n');

  const end = lines.slice(-LAST_LINES).join('\n');
  const before = failuresIn(lines.slice(0, -LAST_LINES).join('\n'));
  return ['[...]', ...(before ? [before, '[...]'] : []), end].join('\n');
}
