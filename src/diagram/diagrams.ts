import { readFile } from 'node:fs/promises';
import type { ChartName } from '../../machines/shared/charts.ts';
import { packagePath } from '../package-root.ts';
import type { Outline } from './outline.ts';

export interface Diagram extends Outline {
  /** Self-contained. docs/library.md lists its attributes, classes and custom properties. */
  svg: string;
  mermaid: string;
}

/** Every chart, as the build drew it from the machines. */
export async function diagrams(): Promise<Record<ChartName, Diagram>> {
  return JSON.parse(await readFile(packagePath('dist', 'diagrams.json'), 'utf8'));
}
