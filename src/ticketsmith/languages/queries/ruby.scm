(class name: [(constant) @name (scope_resolution name: (_) @name)]) @class
(module name: [(constant) @name (scope_resolution name: (_) @name)]) @module
(method name: (_) @name) @function
(singleton_method name: (_) @name) @function
(assignment left: (constant) @name) @variable
(call
  method: (identifier) @_call (#any-of? @_call "it" "test" "specify")
  arguments: (argument_list . (string . (string_content) @name))
  block: (_)) @test
(call
  method: (identifier) @_call (#any-of? @_call "require" "require_relative")
  arguments: (argument_list . (string (string_content) @import)))
