// Stoker's statements. parser/script.cpp knows their first words, and parser/*_reader.cpp turn them into the AST.
parser grammar StokerParser;

options { tokenVocab = StokerLexer; }

statement
    : EXPLAIN? ( poolStatement | viewStatement | taskStatement | groupStatement | warmUpStatement | lookupStatement
               | showStatement | showCreateAll ) EOF
    ;

// The argument of stoker_next_refresh.
scheduleOnly: schedule EOF;

// Execution pools

poolStatement: createPool | alterPool | dropPool;
createPool: CREATE orReplace? EXECUTION POOL ifNotExists? name (WITH optionList)?;
alterPool: ALTER EXECUTION POOL name SET optionList;
dropPool: DROP EXECUTION POOL ifExists? name;

// Materialized views

viewStatement: createView | alterView | dropView | refreshView | controlView | commentOnView | showCreateView;

createView: CREATE orReplace? MATERIALIZED VIEW ifNotExists? qualifiedName viewColumns? viewClause* AS query;

// Columns cannot follow ENGINE, ORDER BY or PARTITION BY, where they would read as arguments.
viewClause
    : (REFRESH | refreshPart | TO target = qualifiedName) viewColumns?
    | ENGINE EQUALS? engine = name bracketed?
    | orderBy
    | partitionBy
    | POPULATE
    | EMPTY
    | COMMENT STRING
    | DEFINER EQUALS? (name | STRING)
    | SQL SECURITY (DEFINER | INVOKER | NONE)
    ;

viewColumns: LEFT_PAREN viewColumn (COMMA viewColumn)* COMMA? RIGHT_PAREN;
viewColumn: name columnType?;

orderBy: ORDER BY sortKey (COMMA sortKey)*;
partitionBy: PARTITION BY sortKey (COMMA sortKey)*;
sortKey: operand (infix operand)* (ASC | DESC)? (NULLS (FIRST | LAST))?;
operand: (MINUS | SYMBOL)* (name | NUMBER | STRING | bracketed) bracketed*;
infix: DOT | EQUALS | MINUS | SYMBOL | COLLATE;

refreshPart
    : method = (AUTO | INCREMENTAL | FULL)
    | schedule
    | ON COMMIT
    | TARGET_LAG EQUALS? span
    | MANUAL
    | RANDOMIZE FOR span
    | DEPENDS ON qualifiedName (COMMA qualifiedName)*
    | WITH EXECUTION POOL name poolOption*
    | SETTINGS option (COMMA option)*
    | APPEND
    ;

schedule: EVERY length = span (OFFSET offset = span)? (TIME ZONE zone = STRING)? | AFTER length = span;
poolOption: (SLOTS | PRIORITY) signedNumber;

alterView
    : ALTER MATERIALIZED VIEW ifExists? qualifiedName (MODIFY? REFRESH refreshPart+ | MODIFY QUERY query | RENAME TO name)
    | ALTER TABLE qualifiedName MODIFY (REFRESH refreshPart+ | QUERY query)
    ;

dropView: DROP MATERIALIZED VIEW ifExists? qualifiedName (COMMA qualifiedName)* (CASCADE | RESTRICT)?;
refreshView: REFRESH MATERIALIZED VIEW CONCURRENTLY? qualifiedName (FORCE CASCADE? | CASCADE FORCE? | WITH DATA)?;
commentOnView: COMMENT ON MATERIALIZED VIEW qualifiedName IS (STRING | NULL_WORD);

controlView
    : SYSTEM command = (REFRESH | WAIT | STOP | PAUSE | START | CANCEL) VIEW qualifiedName
    | SYSTEM command = (WAIT | STOP | PAUSE | START) VIEWS
    ;

showCreateView: SHOW CREATE MATERIALIZED VIEW qualifiedName;

// Tasks

taskStatement: createTask | executeTask | controlTask | dropTask;
createTask: CREATE orReplace? TASK ifNotExists? name schedule taskPart* AS query;
taskPart: RANDOMIZE FOR span | WITH EXECUTION POOL name poolOption* | SETTINGS option (COMMA option)*;
executeTask: EXECUTE TASK name;
controlTask: SYSTEM (STOP | START) TASK name;
dropTask: DROP TASK ifExists? name;

// Compute groups

groupStatement: createGroup | alterGroup | switchGroup | dropGroup | useGroup | dropCache;
createGroup: CREATE orReplace? VIRTUAL? COMPUTE GROUP ifNotExists? name (WITH optionList)?;
alterGroup: ALTER COMPUTE GROUP name SET optionList;
switchGroup: ALTER VIRTUAL COMPUTE GROUP name SWITCH;
dropGroup: DROP VIRTUAL? COMPUTE GROUP ifExists? name;
useGroup: USE AT name;
dropCache: SYSTEM DROP CACHE (FOR TABLE qualifiedName)?;

// Warm-up

warmUpStatement: createJob | warmUpSelect | cancelJob | waitJob;

createJob
    : WARM UP (orReplace? JOB jobName = name | ifNotExists (JOB jobName = name)?)? target = group
      (WITH (source = group | warmUpTable (AND warmUpTable)*))? jobClause*
    ;

group: (COMPUTE GROUP | CLUSTER) name;
warmUpTable: TABLE qualifiedName (PARTITION LEFT_PAREN partitionValue (COMMA partitionValue)* RIGHT_PAREN)? | FILES STRING;
partitionValue: name EQUALS (value | type = (WORD | TIME) STRING);

jobClause
    : FORCE
    | ON TABLES LEFT_PAREN filterRule (COMMA filterRule)* COMMA? RIGHT_PAREN
    | PROPERTIES LEFT_PAREN option (COMMA option)* COMMA? RIGHT_PAREN
    ;

filterRule: (INCLUDE | EXCLUDE) pattern;
// In Doris, double quotes make a string too.
pattern: STRING | QUOTED_NAME;

warmUpSelect: WARM UP tableScan;
tableScan: SELECT selectList FROM qualifiedName (AS? name)? (WHERE condition)?;

cancelJob: CANCEL WARM UP JOB jobId;
waitJob: WAIT WARM UP (JOB | JOBS) jobId?;
jobId: WHERE (ID EQUALS NUMBER | NAME EQUALS pattern);

// Lookup indexes

lookupStatement: createIndex | createTable | dropIndex | waitIndex;
createIndex: CREATE orReplace? LOOKUP INDEX ifNotExists? name? ON qualifiedName keyColumns (WITH optionList)?;
dropIndex: DROP LOOKUP INDEX ifExists? name? ON qualifiedName;
waitIndex: SYSTEM WAIT LOOKUP INDEX name? ON qualifiedName;
keyColumns: LEFT_PAREN name (COMMA name)* COMMA? RIGHT_PAREN;

createTable
    : CREATE orReplace? TEMPORARY? TABLE ifNotExists? qualifiedName
      LEFT_PAREN tableElement (COMMA tableElement)* COMMA? RIGHT_PAREN (COMMENT STRING)? tableClauses? (WITH optionList)?
    ;

tableElement: (CONSTRAINT name)? (PRIMARY KEY keyColumns NOT ENFORCED | tableColumn);
tableColumn: name columnType? (PRIMARY KEY NOT ENFORCED columnType?)?;
tableClauses: ((PARTITIONED | SORTED) BY bracketed)+;

// SHOW

showStatement
    : SHOW (EXECUTION POOLS | MATERIALIZED VIEWS | TASKS | COMPUTE GROUPS | LOOKUP INDEXES
           | WARM UP (JOB | JOBS) jobId?)
    ;

showCreateAll: SHOW CREATE ALL;

// Shared parts

orReplace: OR REPLACE;
ifNotExists: IF NOT EXISTS;
ifExists: IF EXISTS;

optionList: option (COMMA option)* | LEFT_PAREN option (COMMA option)* COMMA? RIGHT_PAREN;
option: optionName EQUALS value;
optionName: name (DOT label)* | STRING;

// `span` also covers strings, and sizes such as 10 GB.
value: signedNumber | span | label;
signedNumber: MINUS? NUMBER;
span: STRING | INTERVAL STRING unit? | INTERVAL? (NUMBER unit)+;
unit: WORD;

qualifiedName: name (DOT label)*;

// Any word or quoted name, except for a few words that DuckDB reserves too.
name
    : ~( STRING | NUMBER | LEFT_PAREN | RIGHT_PAREN | LEFT_BRACKET | RIGHT_BRACKET | COMMA | DOT | EQUALS | MINUS | AT
       | REST | SYMBOL | AS | CONSTRAINT | FROM | ON | PRIMARY | TO | WHERE | WITH )
    ;

label: name | AS | CONSTRAINT | FROM | ON | PRIMARY | TO | WHERE | WITH;

// Runs of tokens that are left to DuckDB

query: ~REST+ REST?;
condition: query;
selectList: (bracketed | ~(LEFT_PAREN | RIGHT_PAREN | LEFT_BRACKET | RIGHT_BRACKET | REST | FROM))+;
columnType: (bracketed | ~(LEFT_PAREN | RIGHT_PAREN | LEFT_BRACKET | RIGHT_BRACKET | REST | COMMA | PRIMARY))+;
item: (bracketed | ~(LEFT_PAREN | RIGHT_PAREN | LEFT_BRACKET | RIGHT_BRACKET | REST | COMMA))+;
bracketed: LEFT_PAREN item? (COMMA item?)* RIGHT_PAREN | LEFT_BRACKET item? (COMMA item?)* RIGHT_BRACKET;
