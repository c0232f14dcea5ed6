#!/usr/bin/env node
import { CommanderError } from 'commander';
import { BlockedError, OwnerLostError, UsageError } from '../index.ts';
import { plain } from './output/text.ts';
import { createProgram } from './program.ts';

// A reader that leaves early, as `head` does, must not end a run with a stack trace.
process.stdout.on('error', () => {});

try {
  await createProgram().parseAsync();
} catch (error) {
  if (error instanceof CommanderError) {
    process.exitCode = error.exitCode === 0 ? 0 : 2;
  } else if (
    error instanceof UsageError ||
    error instanceof BlockedError ||
    error instanceof OwnerLostError
  ) {
    console.error(plain(error.message));
    process.exitCode = error instanceof UsageError ? 2 : 3;
  } else {
    throw error;
  }
}
