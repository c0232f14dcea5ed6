import * as z from 'zod';
import { submitReview } from '../../src/tools/review.ts';
import { EVERYONE } from '../../src/tools/tool.ts';
import { builtInTools } from '../../src/tools/toolbox.ts';
import { fieldsOf, typeOf } from './json-schema.js';
import { blocks, code, described, escaped, table } from './markdown.js';

const AGENTS = {
  lead: 'Lead',
  teammate: 'Teammate',
  reader: 'Read-only teammate',
  subagent: 'Subagent',
  reviewer: 'Reviewer',
};

function section({ name, description, schema }) {
  const rows = fieldsOf(z.toJSONSchema(schema, { io: 'input' })).map((field) => [
    code(field.path),
    typeOf(field.schema),
    field.isRequired ? 'yes' : '',
    escaped(field.schema.description ?? ''),
  ]);

  return [
    `### ${name}`,
    `> ${described(`The tool ${name}`, description)}`,
    rows.length > 0 && table(['Field', 'Value', 'Required', 'Note'], rows),
  ];
}

export function toolsReference() {
  const tools = [...builtInTools, submitReview()];

  return blocks(
    '## Who has which tool',
    table(
      ['Tool', ...EVERYONE.map((profile) => AGENTS[profile])],
      tools.map(({ name, offeredTo }) => [
        `[${code(name)}](#${name})`,
        ...EVERYONE.map((profile) => (offeredTo.includes(profile) ? 'yes' : '')),
      ]),
    ),
    '## What the model is told',
    tools.map(section),
  );
}
