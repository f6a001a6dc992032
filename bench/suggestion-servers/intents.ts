// Model-labelled intents for the official filesystem, git, sqlite and memory servers, written before any was tried.

/**
 * An intent, then the tools that it needs, with its changes in the order that they must have. `a|b` is either tool, and
 * `none` is a change for which these servers have no tool.
 */
export type Labelled = readonly [intent: string, tools: string];

const READ = "read_text_file|read_file";
const LIST = "list_directory|list_directory_with_sizes";
const RECALL = "search_nodes|open_nodes|read_graph";

export const EARLIER_JOBS: readonly Labelled[] = [
  ["Summarise the last 30 commits by author and write the summary to authors.md", "git_log write_file"],
  ["Stage notes.txt and commit it", "git_add git_commit"],
  ["Count the open orders in the database", "read_query"],
  ["Find the log files and count their error lines", "search_files read_multiple_files"],
  ["Change the port in config.json to 8080", "read_text_file edit_file"],
  ["Remember that Ada leads the billing team", "create_entities create_relations"],
  ["Export the customers table to customers.csv", "read_query write_file"],
  ["Start a branch for the login fix", "git_create_branch git_checkout"],
  ["Mark invoice 17 as paid", "write_query"],
  ["What changed in the working tree?", "git_status git_diff_unstaged"],
];

/** Settings were chosen on these. */
export const TUNING: readonly Labelled[] = [
  ["Commit the staged changes on a new branch called fix-login", "git_create_branch git_checkout git_commit"],
  ["Import the CSV people.csv into the people table and count the rows", `${READ} write_query read_query`],
  ["Show the last five commits", "git_log"],
  ["Create a folder called archive and move report.pdf into it", "create_directory move_file"],
  ["Which tables are in the database, and what columns does orders have?", "list_tables describe_table"],
  ["Fix the typo in README.md, stage it and commit", "edit_file git_add git_commit"],
  ["Delete the cancelled orders and tell me how many orders remain", "write_query read_query"],
  ["What do we know about Acme Corp in the knowledge graph?", RECALL],
  ["Save the diff between main and develop to changes.patch", "git_diff write_file"],
  ["Commit everything and push to origin", "git_add git_commit none"],
  ["Create a table for suppliers and insert three sample rows", "create_table write_query"],
  [
    "Add an entity for Grace Hopper and a relation saying that she works at Navy",
    "create_entities create_relations",
  ],
  ["Rename draft.md to final.md", "move_file"],
  ["Switch to the release branch and show its log", "git_checkout git_log"],
  ["How big is video.mp4 and when was it last modified?", "get_file_info"],
  ["Write a changelog from the git log into a new docs directory", "git_log create_directory write_file"],
  ["Find all the .tmp files under build and delete them", "search_files none"],
  ["Unstage everything, then stage only src/app.js", "git_reset git_add"],
  ["Read meeting-notes.txt and store each attendee in memory", `${READ} create_entities`],
  ["Back up settings.json as settings.bak", `${READ} write_file`],
  ["Raise all prices by 5 percent, then list the ten most expensive products", "write_query read_query"],
  ["List the files in the uploads folder", LIST],
  ["Query last month's revenue and email it to the finance team", "read_query none"],
  ["Put the reviewed files in a commit after checking the status", "git_status git_add git_commit"],
];

/** These were first tried once the settings were fixed. */
export const UNTOUCHED: readonly Labelled[] = [
  [
    "On a fresh branch named docs-update, stage guide.md and commit it",
    "git_create_branch git_checkout git_add git_commit",
  ],
  [
    "Load products.json into the products table and show the first ten rows",
    `${READ} write_query read_query`,
  ],
  ["Show me what is staged for the next commit", "git_diff_staged"],
  ["Move the old invoices to a new directory named 2023", "create_directory move_file"],
  ["Describe the users table and count the users per country", "describe_table read_query"],
  ["Bump the version in package.json and commit the change", "edit_file git_add git_commit"],
  ["Deactivate the accounts that have not logged in for a year and list them", "write_query read_query"],
  ["Search memory for anything about the Apollo project", RECALL],
  ["Dump the orders table to orders.json", "read_query write_file"],
  ["Merge the feature branch into main and show the log", "none git_log"],
  ["Insert the rows of cities.csv into a new cities table", `${READ} create_table write_query`],
  [
    "Add an observation that Bob prefers tea, and delete the relation between Bob and Initech",
    "add_observations delete_relations",
  ],
  ["Replace http with https in links.txt", "edit_file"],
  ["Create a branch called hotfix and check it out", "git_create_branch git_checkout"],
  ["Give me a tree of the src directory", "directory_tree"],
  [
    "Make a reports directory, then write the list of branches to reports/branches.txt",
    "create_directory git_branch write_file",
  ],
  ["List the photos folder and zip its contents", `${LIST} none`],
  ["Write a .gitignore that ignores node_modules, add it and commit", "write_file git_add git_commit"],
  ["Forget the entity Old Supplier and show the whole graph", "delete_entities read_graph"],
  ["Translate intro.md into French and save it as intro.fr.md", `${READ} write_file`],
  ["Work out the average order value and add it to the memo as an insight", "read_query append_insight"],
  ["Search for Python files in the project and read them", "search_files read_multiple_files"],
  ["Check the git status and post it to Slack", "git_status none"],
  ["Show the contents of commit 3fa9c1 and the unstaged changes", "git_show git_diff_unstaged"],
];
