import type { Services } from '../app/services.ts';
import type { Dispatcher } from './dispatcher.ts';
import type { Route } from './route.ts';
import { dashboardRoutes } from './routes/dashboard.ts';
import { databasesRoutes } from './routes/databases.ts';
import { devicesRoutes } from './routes/devices.ts';
import { flowsRoutes } from './routes/flows.ts';
import { influxRoutes } from './routes/influx.ts';
import { operationsRoutes } from './routes/operations.ts';
import { queryRoutes } from './routes/query.ts';
import { retentionRoutes } from './routes/retention.ts';
import { serviceRoutes } from './routes/service.ts';
import { sourcesRoutes } from './routes/sources.ts';
import { transferRoutes } from './routes/transfer.ts';
import { writeRoutes } from './routes/write.ts';

export function allRoutes(services: Services, dispatcher: Dispatcher): Route[] {
  const routes: Route[] = [
    ...writeRoutes(services),
    ...serviceRoutes(services),
    ...queryRoutes(services),
    ...influxRoutes(services),
    ...databasesRoutes(services),
    ...devicesRoutes(services),
    ...retentionRoutes(services),
    ...flowsRoutes(services),
    ...sourcesRoutes(services),
    ...transferRoutes(services),
    ...operationsRoutes(services, dispatcher),
    ...dashboardRoutes(services),
  ];
  return routes;
}
