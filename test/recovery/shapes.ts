import { join } from 'node:path';
import { API } from 'typescript/sync';
import { getStateNodes } from 'xstate/graph';
import { at, listed } from '../../machines/shared/addresses.ts';

/** All that a stored run depends on, as sorted lines that no move or rename of code changes. */

/** The kernel stores these for any chart, and never looks inside. */
const OPAQUE = /^record\.actors\.\*\.value$/;

function statesOf({ charts }): string[] {
  return Object.entries(charts).flatMap(([name, { machine }]) =>
    getStateNodes(machine.root).flatMap(({ path, type, tags, after }) => {
      const state = `state ${name} ${path.join('.')}`;
      return [
        `${state}: ${type}`,
        ...tags.map((tag) => `${state} tag: ${tag}`),
        ...after.map(({ eventType }) => `${state} timer: ${eventType}`),
      ];
    }),
  );
}

function namesOf(kind: string, makers: object): string[] {
  return Object.values(makers).map((make) => `${kind}: ${make.call ? make('A', 'B') : make}`);
}

function typesOf(): string[] {
  const api = new API({ cwd: import.meta.dirname });

  try {
    const config = join(import.meta.dirname, 'tsconfig.json');
    const [{ checker, program }] = api.createSnapshot({ openProjects: [config] }).getProjects();
    const file = program.getSourceFile(join(import.meta.dirname, 'stored-types.ts'));
    const [stored] = checker.getExportsOfModule(checker.getSymbolAtLocation(file));

    const fieldsOf = (type) =>
      checker
        .getPropertiesOfType(type)
        .map((field) => [field.name, checker.getTypeOfSymbol(field)]);

    /** The members of a union are told apart by their `kind` or `type`. */
    function labelOf(type): string {
      const [name, label] = fieldsOf(type).find(([name]) => /^(kind|type)$/.test(name)) ?? [];
      return label?.isStringLiteralType() ? `(${name} ${label.value})` : '';
    }

    function spell(path: string, type, isMember = false): string[] {
      if (OPAQUE.test(path)) return [];
      if (type.isUnionType()) return type.getTypes().flatMap((one) => spell(path, one, true));
      if (checker.isArrayType(type)) return spell(`${path}[]`, checker.getTypeArguments(type)[0]);
      if (checker.isTupleType(type)) {
        return checker.getTypeArguments(type).flatMap((one, n) => spell(`${path}[${n}]`, one));
      }
      if (!type.isObjectType() && !type.isIntersectionType()) {
        return [`${path}: ${checker.typeToString(type)}`];
      }
      // An address that names its chart is still a string.
      if (checker.isTypeAssignableTo(type, checker.getStringType())) return [`${path}: string`];

      const own = isMember ? path + labelOf(type) : path;
      return [
        ...fieldsOf(type).flatMap(([name, field]) => spell(`${own}.${name}`, field)),
        ...checker
          .getIndexInfosOfType(type)
          .flatMap(({ valueType }) => spell(`${own}.*`, valueType)),
      ];
    }

    return fieldsOf(checker.getDeclaredTypeOfSymbol(stored)).flatMap(([name, type]) =>
      spell(name, type),
    );
  } finally {
    api.close();
  }
}

/** One line for each place, with all that it may hold. */
function joined(lines: string[]): string[] {
  const places = new Map();
  for (const line of lines) {
    const [place, value] = line.split(/: (.*)/);
    places.set(place, (places.get(place) ?? new Set()).add(value));
  }
  return [...places].map(([place, values]) => `${place}: ${[...values].sort().join(' | ')}`);
}

export function shapesOf(protocol): string[] {
  return [
    ...joined([...statesOf(protocol), ...typesOf()]),
    ...new Set([...namesOf('address', at), ...namesOf('key', listed)]),
  ].sort();
}
