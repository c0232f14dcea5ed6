import delivery from '../features/delivery.js';
import hooks from '../features/hooks.js';
import { batches, reviews } from '../features/jobs.js';
import longRun from '../features/long-run.js';
import network from '../features/network.js';
import projectFiles from '../features/project-files.js';
import providers from '../features/providers.js';
import verdict from '../features/verdict.js';
import watched from '../features/watched.js';
import { printGrowth } from '../support/growth.js';

export default function features() {
  return printGrowth([
    longRun,
    watched,
    delivery,
    verdict,
    reviews,
    batches,
    hooks,
    projectFiles,
    network,
    providers,
  ]);
}
