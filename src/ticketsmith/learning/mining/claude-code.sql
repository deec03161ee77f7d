-- Claude Code's records, as the columns of `Entry`. A line that is not JSON arrives as a row of NULLs.
WITH records AS (
    SELECT *, coalesce(isSidechain OR isMeta OR isCompactSummary, false) AS is_injected
    FROM read_json(
        $files, format = 'newline_delimited', filename = true, ignore_errors = true,
        compression = 'uncompressed', hive_partitioning = false, maximum_object_size = $longest_line,
        columns = {
            type: 'VARCHAR', sessionId: 'VARCHAR', timestamp: 'VARCHAR', cwd: 'VARCHAR',
            isSidechain: 'BOOLEAN', isMeta: 'BOOLEAN', isCompactSummary: 'BOOLEAN',
            message: 'STRUCT(content JSON)', toolUseResult: 'STRUCT(file STRUCT(totalLines BIGINT))'
        }
    )
    WHERE type IS NULL OR NOT (starts_with(type, 'api-request') OR type IN (
        'atis-latch', 'attachment', 'call-started', 'cost-state', 'custom-title', 'file-history-snapshot',
        'last-prompt', 'progress', 'queue-operation', 'summary', 'system', 'tools-used'
    ))
), blocks AS (
    SELECT * EXCLUDE (message), unnest(from_json(
        CASE WHEN starts_with(message.content, '[') THEN message.content
            ELSE json_array(json_object('type', 'text', 'text', message.content)) END,
        '[{"type": "VARCHAR", "text": "VARCHAR", "id": "VARCHAR", "name": "VARCHAR", "input": "JSON",
           "tool_use_id": "VARCHAR", "is_error": "BOOLEAN", "content": "JSON"}]'
    )) AS block
    FROM records
), entries AS (
    SELECT *,
        CASE WHEN starts_with(block.content, '[')
            THEN array_to_string(block.content ->> '$[*].text', chr(10)) ELSE block.content ->> '$'
        END AS output,
        CASE
            WHEN type IS NULL THEN 'broken'
            WHEN type NOT IN ('user', 'assistant') THEN 'unknown'
            WHEN block.type = 'tool_use' THEN 'call'
            WHEN block.type = 'tool_result' AND NOT coalesce(block.is_error, false) THEN 'result'
            WHEN block.type = 'tool_result' AND regexp_matches(
                output, '^(The user doesn.t want to|\[Request interrupted by user)'
            ) THEN 'interrupted'
            WHEN block.type = 'tool_result' THEN 'failure'
            WHEN type = 'assistant' OR block.type != 'text' OR is_injected THEN NULL
            WHEN starts_with(block.text, '[Request interrupted by user') THEN 'interrupted'
            ELSE 'said'
        END AS kind
    FROM blocks
)
SELECT
    filename, kind, timestamp, sessionId, cwd, coalesce(block.id, block.tool_use_id, ''), coalesce(block.name, ''),
    coalesce(CASE kind
        WHEN 'call' THEN shortened(coalesce(block.input ->> 'command', block.input ->> 'file_path'))
        WHEN 'failure' THEN shortened(output)
        WHEN 'said' THEN shortened(block.text)
    END, ''),
    hash(coalesce(block.input ->> 'command', block.input::VARCHAR)),
    coalesce(block.input ->> 'offset', block.input ->> 'limit') IS NOT NULL,
    coalesce(toolUseResult.file.totalLines, count_lines(output), 0)
FROM entries
WHERE kind IS NOT NULL
