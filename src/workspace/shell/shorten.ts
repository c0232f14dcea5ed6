const SHOWN = 30_000;
const FAILURES_SHOWN = 9_000;
const LINES_PER_FAILURE = 20;
const LONGEST_LINE = 300;

/** A test runner's verdicts come first, since passing tests log errors too. */
const SIGNS_OF_FAILURE = [
  /^\s*(not ok \d|(--- )?FAIL(ED)?\b|[✖✗✕×] )|\bFAILED\b|panicked at|^panic:/,
  /\berror( TS\d+)?[:[]|Error:|^Traceback /,
];

/** The two ends of a long output, and the failures between them. `dropped` is already gone. */
export function shorten(text: string, dropped: number): string {
  if (text.length <= SHOWN) return text;

  const least = (SHOWN - FAILURES_SHOWN) / 2 - LONGEST_LINE;
  const failures = failuresIn(text.slice(least, -least));
  const end = failures ? least : SHOWN / 2;

  const gap = `${dropped + text.length - 2 * end} characters left out`;
  const middle = failures ? `[${gap}, but for these lines]\n${failures}\n[...]` : `[${gap}]`;
  return `${text.slice(0, end)}\n${middle}\n${text.slice(-end)}`.toWellFormed();
}

export function failuresIn(text: string): string {
  const lines = text.split('\n').map((line) => line.slice(0, LONGEST_LINE));
  const sign = SIGNS_OF_FAILURE.find((pattern) => lines.some((line) => pattern.test(line)));
  if (!sign) return '';

  let shown = '';
  let until = -1;
  for (const [index, line] of lines.entries()) {
    if (sign.test(line)) until = index + LINES_PER_FAILURE;
    if (index <= until) shown += index === until ? '[...]\n' : `${line}\n`;
    if (shown.length > FAILURES_SHOWN) break;
  }
  return shown.slice(0, FAILURES_SHOWN).replace(/\n(\[\.\.\.\]\n)?$/, '');
}
