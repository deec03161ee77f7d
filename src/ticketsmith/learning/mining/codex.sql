-- Codex's records, as the columns of `Entry`. A line that is not JSON arrives as a row of NULLs.
-- A command is logged as a call with its output, and in newer versions also as a `CommandExecution`, which
-- is all there is when a script ran it. The two share an id, so the command counts once.
WITH records AS (
    SELECT filename, type, timestamp, payload AS p, coalesce(payload.item.type, payload.type) AS subtype
    FROM read_json(
        $files, format = 'newline_delimited', filename = true, ignore_errors = true,
        compression = 'uncompressed', hive_partitioning = false, maximum_object_size = $longest_line,
        columns = {
            type: 'VARCHAR', timestamp: 'VARCHAR',
            payload: 'STRUCT(
                type VARCHAR, id VARCHAR, cwd VARCHAR, source JSON, message VARCHAR, reason VARCHAR,
                call_id VARCHAR, name VARCHAR, arguments VARCHAR, input VARCHAR, output JSON,
                item STRUCT(
                    type VARCHAR, id VARCHAR, content STRUCT(text VARCHAR)[], command JSON,
                    aggregated_output VARCHAR, exit_code BIGINT
                )
            )'
        }
    )
), entries AS (
    SELECT *,
        coalesce(p.item.aggregated_output, CASE WHEN starts_with(p.output, '[')
            THEN array_to_string(p.output ->> '$[*].text', '') ELSE p.output ->> '$' END) AS output,
        coalesce(p.item.command, try(p.arguments -> 'cmd'), try(p.arguments -> 'command')) AS words,
        unnest(CASE
            WHEN type IS NULL THEN ['broken']
            WHEN type = 'session_meta' THEN [if(contains(p.source, 'subagent'), 'delegated', 'opened')]
            WHEN subtype = 'CommandExecution' THEN ['call', if(p.item.exit_code != 0, 'failure', 'result')]
            WHEN subtype IN ('function_call', 'custom_tool_call') THEN ['call']
            WHEN subtype IN ('function_call_output', 'custom_tool_call_output') THEN [if(regexp_matches(
                output,
                '^(((Chunk ID|Wall time).*\n)*(Process exited with code|Exit code:) -?[1-9]'
                    || '|Script failed|apply_patch verification failed|failed to parse|unsupported call)'
            ) OR (starts_with(output, '{"output"') AND try(output ->> '$.metadata.exit_code') != '0'),
                'failure', 'result')]
            WHEN subtype IN ('UserMessage', 'user_message') THEN ['said']
            WHEN subtype = 'turn_aborted' AND p.reason = 'interrupted' THEN ['interrupted']
            WHEN type NOT IN (
                'compacted', 'event_msg', 'response_item', 'token_usage_record', 'turn_context', 'world_state'
            ) THEN ['unknown']
        END) AS kind
    FROM records
), commands AS (
    SELECT *, CASE
        WHEN NOT starts_with(words, '[') THEN words ->> '$'
        WHEN (words ->> '$[1]') IN ('-c', '-lc') THEN words ->> '$[2]'
        ELSE array_to_string(words ->> '$[*]', ' ')
    END AS command
    FROM entries
)
SELECT
    filename, kind, timestamp, if(type = 'session_meta', p.id, NULL), p.cwd, coalesce(p.item.id, p.call_id, ''),
    CASE
        WHEN command IS NOT NULL THEN 'shell'
        WHEN contains(p.input, '*** Begin Patch') THEN 'apply_patch'
        ELSE coalesce(p.name, '')
    END,
    coalesce(shortened(CASE kind
        WHEN 'call' THEN coalesce(command, regexp_extract(p.input, '\*\*\* \w+ File: ([^\n\\]+)', 1))
        WHEN 'failure' THEN CASE WHEN starts_with(output, '{"output"') THEN try(output ->> 'output')
            ELSE regexp_replace(output, '(?s)^(Chunk ID|Exit code|Script failed).*?Output:\n', '') END
        WHEN 'said' THEN coalesce(p.item.content[1].text, p.message)
    END), ''),
    hash(coalesce(command, p.arguments, p.input)),
    false,
    coalesce(CASE
        WHEN kind != 'result' THEN 0
        WHEN contains(output, 'Total output lines: ')
            THEN try_cast(regexp_extract(output, 'Total output lines: (\d+)', 1) AS BIGINT)
        ELSE count_lines(output)
    END, 0)
FROM commands
