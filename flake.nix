{
  description = "A self-hosted coding agent that turns a ticket into a tested, reviewed pull request";

  inputs.nixpkgs.url = "github:NixOS/nixpkgs/nixos-unstable";

  outputs = { self, nixpkgs }:
    let
      forEachSystem = make: nixpkgs.lib.genAttrs
        [ "x86_64-linux" "aarch64-linux" "aarch64-darwin" ]
        (system: make nixpkgs.legacyPackages.${system});
    in
    {
      # Nix supplies the programs. On first use, uv installs the wheels that constraints.txt pins.
      packages = forEachSystem (pkgs: {
        default = pkgs.writeShellApplication {
          name = "smith";
          runtimeInputs = [ pkgs.uv pkgs.git ] ++ pkgs.lib.optional pkgs.stdenv.isLinux pkgs.bubblewrap;
          text = ''
            export LD_LIBRARY_PATH=${pkgs.lib.makeLibraryPath [ pkgs.stdenv.cc.cc pkgs.zlib ]}
            exec uv tool run --quiet --python ${pkgs.python313}/bin/python \
              --constraints ${self}/constraints.txt --from "ticketsmith[all] @ file://${self}" smith "$@"
          '';
        };
      });

      homeManagerModules.default = import ./deploy/home-manager.nix self;
    };
}
