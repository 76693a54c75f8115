import type { Services } from '../app/services.ts';
import type { Dispatcher } from './dispatcher.ts';
import type { Route } from './route.ts';
import { dashboardRoutes } from './routes/dashboard.ts';
import { databasesRoutes } from './routes/databases.ts';
import { devicesRoutes } from './routes/devices.ts';
import { flowsRoutes } from './routes/flows.ts';
import { influxRoutes } from './routes/influx.ts';
import { openApiRoutes } from './routes/openapi.ts';
import { operationsRoutes } from './routes/operations.ts';
import { queryRoutes } from './routes/query.ts';
import { retentionRoutes } from './routes/retention.ts';
import { seriesRoutes } from './routes/series.ts';
import { serviceRoutes } from './routes/service.ts';
import { sourcesRoutes } from './routes/sources.ts';
import { transferRoutes } from './routes/transfer.ts';
import { writeRoutes } from './routes/write.ts';

export function allRoutes(services: Services, dispatcher: Dispatcher): Route[] {
  const api = {
    Writing: writeRoutes(services),
    'One series': serviceRoutes(services),
    Queries: [...queryRoutes(), ...seriesRoutes()],
    InfluxQL: influxRoutes(services),
    Databases: databasesRoutes(services),
    Devices: devicesRoutes(),
    Retention: retentionRoutes(services),
    Flows: flowsRoutes(services),
    Sources: sourcesRoutes(services),
    'Import and export': transferRoutes(services),
    Operations: operationsRoutes(services, dispatcher),
  };
  return [...Object.values(api).flat(), ...openApiRoutes(api), ...dashboardRoutes()];
}
