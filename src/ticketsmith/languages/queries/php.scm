(class_declaration name: (_) @name) @class
(trait_declaration name: (_) @name) @class
(enum_declaration name: (_) @name) @class
(interface_declaration name: (_) @name) @interface
(function_definition name: (_) @name) @function
(method_declaration name: (_) @name) @function
(namespace_use_clause (qualified_name) @import)
(require_expression (_ (string_content) @import))
(require_once_expression (_ (string_content) @import))
