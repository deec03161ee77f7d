(class_declaration name: (_) @name) @class
(function_declaration name: (_) @name) @function
(generator_function_declaration name: (_) @name) @function
(method_definition name: (_) @name) @function
(variable_declarator name: (identifier) @name value: [(arrow_function) (function_expression)]) @function
(variable_declarator name: (identifier) @name value: (class)) @class
(pair key: (property_identifier) @name value: [(arrow_function) (function_expression)]) @function
(assignment_expression
  left: [(identifier) @name (member_expression property: (_) @name)]
  right: [(arrow_function) (function_expression)]) @function
(export_statement "default" @name value: [(arrow_function) (function_expression)]) @function
(export_statement (lexical_declaration (variable_declarator name: (identifier) @name) @variable))
(call_expression
  function: (identifier) @_call (#any-of? @_call "it" "test")
  arguments: (arguments . (string (string_fragment) @name) [(arrow_function) (function_expression)])) @test

(import_statement source: (string (string_fragment) @import))
(export_statement source: (string (string_fragment) @import))
(call_expression
  function: (identifier) @_call (#eq? @_call "require")
  arguments: (arguments . (string (string_fragment) @import)))
