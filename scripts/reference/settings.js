import * as z from 'zod';
import { createProgram } from '../../src/cli/program.ts';
import { configFileSchema, configSchema, SETTING_GROUPS } from '../../src/project/config.ts';
import { fieldsOf, typeOf } from './json-schema.js';
import { blocks, code, described, table } from './markdown.js';

/** What an editor completes `partitur.json` from. */
export function fileSchema() {
  return {
    title: 'partitur.json',
    ...z.toJSONSchema(configFileSchema, { io: 'input', target: 'draft-7' }),
  };
}

export function settingsReference() {
  const { options } = createProgram().commands.find((command) => command.name() === 'run');
  const { properties } = z.toJSONSchema(configSchema, { io: 'input' });
  const inFile = fileSchema().properties;

  const row = ({ path, schema }) => {
    const flag = options.find((option) => option.attributeName() === path);
    return [
      inFile[path]?.not ? '' : code(path),
      flag ? code(flag.flags) : '',
      inFile[path]?.not ? '' : typeOf(schema),
      schema.default === undefined ? '' : code(schema.default),
      described(`The setting ${path}`, schema.description),
    ];
  };

  return blocks(
    Object.entries(SETTING_GROUPS).map(([title, group]) => [
      `## ${title}`,
      table(
        ['Field', 'Flag', 'Value', 'Default', 'Meaning'],
        fieldsOf({ properties })
          .filter(({ path }) => path.split('.')[0] in group)
          .map(row),
      ),
    ]),
  );
}
