(function_declaration name: (_) @name) @function
(method_declaration
  receiver: (parameter_list (parameter_declaration type: [
    (type_identifier) @owner
    (generic_type type: (_) @owner)
    (pointer_type [(type_identifier) @owner (generic_type type: (_) @owner)])]))
  name: (_) @name) @method
(type_spec name: (_) @name) @type
(source_file (const_declaration (const_spec . name: (_) @name) @variable))
(source_file (var_declaration (var_spec . name: (_) @name) @variable))
(import_spec path: (_ (_) @import))
