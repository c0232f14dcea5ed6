import { type Command, InvalidArgumentError, Option } from 'commander';
import {
  changedCharts,
  type Diagram,
  diagrams,
  foldedChart,
  listOf,
  loadProtocol,
  type Outline,
  UsageError,
} from '../../index.ts';
import { wholeNumber, withProtocolFlag } from '../flags.ts';
import { print, table } from '../output/text.ts';

const FORMATS = ['mermaid', 'svg', 'json'] as const;

interface ChartFlags {
  format: (typeof FORMATS)[number];
  depth?: number;
  protocol?: string;
}

function depthNumber(text: string): number {
  if (wholeNumber(text) < 1) throw new InvalidArgumentError('Give 1 or more.');
  return Number(text);
}

export function addChartCommand(program: Command): void {
  withProtocolFlag(program.command('chart'))
    .description('Print one of the statecharts that run, or list them.')
    .argument('[name]', 'A chart, such as teammate, task or plan-gate.')
    .addOption(
      new Option('--format <format>', 'How to print it.').choices(FORMATS).default('mermaid'),
    )
    .option('--depth <n>', 'Fold the states below this depth; 1 is the top level.', depthNumber)
    .action(async (name: string | undefined, { format, depth, protocol }: ChartFlags) => {
      // A chart that a protocol changes is laid out only if its picture is asked for.
      const changed =
        protocol === undefined ? [] : await changedCharts(await loadProtocol(protocol));
      const all: (Diagram | Outline)[] = [...Object.values(await diagrams()), ...changed];
      const charts = [...new Map(all.map((chart) => [chart.name, chart])).values()];
      const names = charts.map((chart) => chart.name);

      if (name === undefined) {
        const entries = charts.map(({ name, description }) => ({ name, description }));
        const rows = [['CHART', 'WHAT IT DECIDES'], ...entries.map(Object.values)];
        return print(format === 'json' ? JSON.stringify(entries, null, 2) : table(rows));
      }

      const chart = charts[names.findIndex((known) => known.toLowerCase() === name.toLowerCase())];
      if (!chart) {
        throw new UsageError(`No chart is named "${name}". The charts: ${listOf(names)}.`);
      }

      const isDrawn = 'svg' in chart && depth === undefined && format !== 'json';
      print(isDrawn ? chart[format] : await foldedChart(chart, depth ?? Infinity, format));
    });
}
