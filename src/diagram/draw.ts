import type { AnyStateMachine } from 'xstate';
import { protocol } from '../../machines/protocol.ts';
import type { Diagram } from './diagrams.ts';
import type { Engine } from './layout.ts';
import { manualOf } from './manual.ts';
import { mermaidOf } from './mermaid.ts';
import { outlineOf } from './read-machine.ts';
import { sketchOf } from './sketch.ts';
import { svgOf } from './svg.ts';
import { untangled } from './untangle.ts';

export async function draw(
  name: string,
  machine: AnyStateMachine,
  engine: Engine,
): Promise<Diagram> {
  const outline = outlineOf(name, machine);
  const layout = await untangled(sketchOf(outline), engine);

  return { ...outline, svg: svgOf(outline, layout), mermaid: mermaidOf(outline) };
}

/** Runs in the build, which brings the layout engine. The package ships only the result. */
export async function drawProtocol(engine: Engine) {
  const diagrams: Record<string, Diagram> = {};

  for (const [name, { machine }] of Object.entries(protocol.charts)) {
    diagrams[name] = await draw(name, machine, engine);
  }
  return { diagrams, manual: manualOf(Object.values(diagrams)) };
}
