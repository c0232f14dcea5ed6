export function median(values) {
  const sorted = values.toSorted((a, b) => a - b);
  return sorted[Math.floor(sorted.length / 2)];
}

export function range(count) {
  return Array.from({ length: count }, (_, index) => index);
}

export function rounded(value, digits = 0) {
  return value.toLocaleString('en', {
    minimumFractionDigits: digits,
    maximumFractionDigits: digits,
  });
}

export function printTable(heading, rows) {
  const line = (cells) => `| ${cells.join(' | ')} |`;
  const lines = [heading, heading.map(() => '---'), ...rows].map(line);

  console.log(`\n${lines.join('\n')}`);
}
