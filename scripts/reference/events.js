import { resolve } from 'node:path';
import { API, SymbolFlags } from 'typescript/sync';
import { blocks, code, described, escaped, table } from './markdown.js';

const SOURCE = resolve('src/views/notices.ts');

const membersOf = (type) => (type.isUnionType() ? type.getTypes() : [type]);

function fieldText(checker, field) {
  const isOptional = field.flags & SymbolFlags.Optional;
  const type = checker.getTypeOfSymbol(field);
  // An alias such as `Outcome` tells a reader nothing, so its values are spelled out.
  const isWords = membersOf(type).every((member) => member.isStringLiteralType());
  const value = isWords
    ? membersOf(type)
        .map((member) => code(member.value))
        .join(', ')
    : checker.typeToString(type).replace(' | undefined', '').replace(' | ', ' or ');
  const comment = escaped(checker.getDocumentationCommentOfSymbol(field));

  return `${code(field.name)}${isOptional ? ' (optional)' : ''}: ${value}${comment && `. ${comment}`}`;
}

/** Events are types and comments only, so the compiler reads them. */
export function eventsReference() {
  const api = new API({ cwd: process.cwd() });
  try {
    const program = api.createProgram([SOURCE], { strict: true, types: [] });
    const { checker } = program.getProject();
    const notices = checker
      .getExportsOfModule(checker.getSymbolAtLocation(program.getSourceFile(SOURCE)))
      .find(({ name }) => name === 'PublicNotices');

    const rows = checker
      .getPropertiesOfType(checker.getDeclaredTypeOfSymbol(notices))
      .flatMap((event) =>
        membersOf(checker.getTypeOfSymbol(event)).map((form, position) => [
          code(event.name),
          position > 0
            ? 'Another form of the same event.'
            : described(`The event ${event.name}`, checker.getDocumentationCommentOfSymbol(event)),
          checker
            .getPropertiesOfType(form)
            .map((field) => fieldText(checker, field))
            .join('<br>'),
        ]),
      );
    return blocks('## Event types', table(['Type', 'Meaning', 'Further fields'], rows));
  } finally {
    api.close();
  }
}
