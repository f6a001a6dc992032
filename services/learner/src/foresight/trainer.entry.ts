import { serveRequests } from "../workers/serve-requests.ts";
import { runTrainingJob } from "./training-job.ts";

serveRequests(runTrainingJob);
