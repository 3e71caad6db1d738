version: v2
lint:
  use:
    - STANDARD
    - COMMENTS
  except:
    # AIP-131: a Get call returns the resource itself.
    - RPC_RESPONSE_STANDARD_NAME
