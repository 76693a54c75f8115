import { createRequire } from 'node:module';

// Loaded on first use, so that a service without sources pays neither the time nor the memory.
// `require`, because the configuration is checked synchronously.
const require = createRequire(import.meta.url);

export const loadCron = (): typeof import('node-cron') => require('node-cron');
export const loadJsonPath = (): typeof import('json-p3') => require('json-p3');
export const loadMqtt = (): typeof import('mqtt') => require('mqtt');
