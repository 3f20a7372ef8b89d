cdef extern from "index/neighbours.h" nogil:
    ctypedef enum cc_route:
        CC_QUICKEST, CC_BY_SCAN, CC_BY_TREE


cdef inline cc_route route_of(name) except *:
    return {"quickest": CC_QUICKEST, "scan": CC_BY_SCAN, "tree": CC_BY_TREE}[name]
